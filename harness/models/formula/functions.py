"""The R functions and operators that a formula may use."""

import math
import operator
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from harness.errors import did_you_mean
from harness.metrics import Floats
from harness.models import columns
from harness.models.columns import Column
from harness.models.formula.syntax import Call, Constant, Name, Node, spell

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": lambda *values: sum(values),
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "%%": operator.mod,
    "%/%": operator.floordiv,
    "log": lambda x, base=math.e: np.log(x) / np.log(base),
    "round": lambda x, digits=0: np.round(x, int(np.max(digits))),
    "pmin": lambda *values: np.minimum.reduce(values),
    "pmax": lambda *values: np.maximum.reduce(values),
    "ceiling": lambda x: np.ceil(x),
    **{
        name: lambda x, name=name: getattr(np, name)(x)
        for name in ("log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "sin", "cos")
    },
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "mean": np.nanmean,
    "median": np.nanmedian,
    "min": np.nanmin,
    "max": np.nanmax,
    "sd": lambda x: np.nanstd(x, ddof=1),
}
_NAMED_VALUES = {"Inf": np.inf, "pi": np.pi, "T": True, "F": False}
_METHODS = {
    "(": "same",
    "I": "same",
    "&": "both",
    "|": "either",
    "!": "opposite",
    "%in%": "among",
    ":": "span",
    "c": "listed",
    "factor": "factor",
    "as.factor": "factor",
    "relevel": "relevel",
    "as.numeric": "as_numeric",
    "is.na": "is_missing",
    "ifelse": "ifelse",
    "scale": "scale",
    "poly": "poly",
    "cut": "cut",
}


def evaluate(node: Node, frame: pd.DataFrame, learned: dict[Node, Any]) -> Any:
    """A column, or a frame for poly(). `learned` keeps what the training rows gave."""
    with np.errstate(all="ignore"):
        value = _value(node, frame, learned)
    if not isinstance(value, pd.Series | pd.DataFrame):
        raise ValueError(f"In the formula, {spell(node)} uses no column.")
    return value


def _value(node: Node, frame: pd.DataFrame, learned: dict[Node, Any]) -> Any:
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Name):
        if node.text in _NAMED_VALUES and node.text not in frame.columns:
            return _NAMED_VALUES[node.text]
        return columns.column_of(frame, node.text)
    arguments = [_value(argument, frame, learned) for argument in node.arguments]
    options = {name: _value(value, frame, learned) for name, value in node.options}
    try:
        return _Application(node, frame.index, learned).apply(arguments, options)
    except TypeError, AttributeError:
        raise ValueError(
            f"In the formula, {spell(node)} has arguments that {node.function} does not take."
        ) from None


class _Application:
    """One call of one function. The methods' parameters are named as in R."""

    def __init__(self, call: Call, index: Any, learned: dict[Node, Any]) -> None:
        self.call = call
        self.index = index
        self.learned = learned

    def apply(self, arguments: list[Any], options: dict[str, Any]) -> Any:
        name = self.call.function
        options.pop("na.rm", None)
        if name in _ARITHMETIC:
            given = [self.numbers(argument) for argument in arguments]
            named = {option: self.numbers(value) for option, value in options.items()}
            result = _ARITHMETIC[name](*np.broadcast_arrays(*given), **named)
            return self.column(result) if np.ndim(result) else float(result)
        if name in _COMPARISONS:
            return self.compare(*arguments)
        if name in _STATISTICS:
            (x,) = arguments
            return self.remember(lambda: float(_STATISTICS[name](self.numbers(x))))
        if name in _METHODS:
            named = {option.replace(".", "_"): value for option, value in options.items()}
            return getattr(self, _METHODS[name])(*arguments, **named)
        known = [*_ARITHMETIC, *_STATISTICS, *_METHODS]
        # C() is how statsmodels spells factor().
        meant = did_you_mean("factor" if name == "C" else name, known)
        hint = meant or " Work out that column in an earlier step."
        raise ValueError(f"The formula uses {name}(), which Logit does not have.{hint}")

    def remember(self, learn: Callable[[], Any]) -> Any:
        if self.call not in self.learned:
            self.learned[self.call] = learn()
        return self.learned[self.call]

    def column(self, values: Any) -> Column:
        return pd.Series(values, index=self.index, name=spell(self.call))

    def numbers(self, value: Any) -> Any:
        if isinstance(value, str | list | pd.DataFrame):
            raise TypeError
        return columns.numbers(value) if isinstance(value, pd.Series) else np.float64(value)

    def truth(self, value: Any) -> Column:
        numbers = self.column(self.numbers(value))
        return (numbers != 0).astype("boolean").mask(numbers.isna())

    def labels(self, x: Column) -> Column:
        codes, levels = columns.level_codes(x)
        return self.column(pd.Categorical.from_codes(codes, pd.Index(levels)))

    def compare(self, first: Any, second: Any) -> Column:
        sides = [first, second]
        if any(isinstance(side, pd.Series) and columns.is_date(side) for side in sides):
            sides = [pd.to_datetime(self.column(s)) if isinstance(s, str) else s for s in sides]
        sides = [self.column(side) for side in sides]
        if any(columns.is_text(side) for side in sides):
            left, right = (self.labels(side).astype("str") for side in sides)
        else:
            left, right = (self.column(columns.numbers(side)) for side in sides)
        result: Column = _COMPARISONS[self.call.function](left, right)
        return result.astype("boolean").mask(left.isna() | right.isna())

    def same(self, x: Any) -> Any:
        return x

    def both(self, first: Any, second: Any) -> Column:
        return self.truth(first) & self.truth(second)

    def either(self, first: Any, second: Any) -> Column:
        return self.truth(first) | self.truth(second)

    def opposite(self, x: Any) -> Column:
        return ~self.truth(x)

    def among(self, x: Column, table: Any) -> Column:
        return self.labels(x).isin([columns.level_name(value) for value in self.listed(table)])

    def span(self, first: float, last: float) -> list[float]:
        return [float(number) for number in np.arange(first, last + 1)]

    def listed(self, *values: Any) -> list[Any]:
        return [one for value in values for one in (value if isinstance(value, list) else [value])]

    def factor(self, x: Column, levels: list[Any] | None = None) -> Column:
        if levels is None:
            return self.labels(x)
        return self.labels(x).cat.set_categories([columns.level_name(level) for level in levels])

    def relevel(self, x: Column, ref: Any) -> Column:
        labels, first = self.labels(x), columns.level_name(ref)
        levels = list(labels.cat.categories)
        if not self.remember(lambda: first in levels):
            raise ValueError(
                f'In the formula, {spell(self.call)} finds no level "{first}".'
                f"{did_you_mean(first, levels)}"
            )
        return labels.cat.set_categories(list(dict.fromkeys([first, *levels])))

    def as_numeric(self, x: Column) -> Column:
        return self.column(self.numbers(x))

    def is_missing(self, x: Column) -> Column:
        return x.isna()

    def ifelse(self, test: Any, yes: Any, no: Any) -> Column:
        truth = self.truth(test)
        first, second = (self.column(value).astype(object) for value in (yes, no))
        return first.where(truth.fillna(False), second).mask(truth.isna())

    def scale(self, x: Column, center: bool = True, scale: bool = True) -> Column:
        values = self.numbers(x)

        def learn() -> tuple[float, float]:
            centre = np.nanmean(values) if center else 0.0
            known = np.isfinite(values).sum()
            return centre, np.sqrt(np.nansum((values - centre) ** 2) / (known - 1)) if scale else 1

        centre, spread = self.remember(learn)
        return self.column((values - centre) / (spread or 1))

    def poly(self, x: Column, degree: float = 1, raw: bool = False) -> pd.DataFrame:
        values = self.numbers(x)
        known = values[np.isfinite(values)]
        if self.call not in self.learned and not 1 <= degree < min(21, len(np.unique(known))):
            raise ValueError(
                f"In the formula, the degree of {spell(self.call)} must be from 1 to 20, and less "
                "than the number of distinct values."
            )
        powers = np.arange(int(degree) + 1)
        if raw:
            self.remember(lambda: None)
            result = values[:, None] ** powers
        else:

            def learn() -> tuple[float, float, Floats]:
                centre, spread = known.mean(), known.std()
                triangle = np.linalg.qr(((known - centre) / spread)[:, None] ** powers, mode="r")
                return centre, spread, np.linalg.inv(triangle) * np.sign(np.diag(triangle))

            centre, spread, orthogonalise = self.remember(learn)
            result = ((values - centre) / spread)[:, None] ** powers @ orthogonalise
        return pd.DataFrame(result[:, 1:], index=self.index, columns=powers[1:].astype(str))

    def cut(self, x: Column, breaks: Any, right: bool = True) -> Column:
        values = self.numbers(x)

        def learn() -> Floats:
            if isinstance(breaks, list):
                return np.unique(breaks)
            low, high = np.nanmin(values), np.nanmax(values)
            edges: Floats = np.linspace(low, high, int(breaks) + 1)
            edges[[0, -1]] = low - (high - low) / 1000, high + (high - low) / 1000
            return edges

        edges = self.remember(learn)
        for digits in range(3, 18):
            ends = [f"{edge:.{digits}g}".replace("inf", "Inf") for edge in edges]
            if len(set(ends)) == len(ends):
                break
        names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(ends)]
        return self.column(pd.cut(values, edges, right=right, labels=names))
