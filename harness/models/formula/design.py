"""A formula's model matrix, with the columns and names that R's glm gives it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.metrics import Floats
from harness.models import columns, matrices
from harness.models.estimation import MAX_COEFFICIENTS
from harness.models.formula.functions import evaluate
from harness.models.formula.syntax import Node, spell
from harness.models.formula.terms import Term, Terms
from harness.models.matrices import Matrix
from harness.phrases import quoted_list

_DENSE_CELLS = 20_000_000


@dataclass(frozen=True)
class _Numeric:
    """A number, or the several of poly(). New rows get the median for a missing value."""

    suffixes: list[str]
    median: Floats
    low: Floats
    high: Floats

    def read(self, value: Any) -> Any:
        return value

    def part(self, value: Any, at: int) -> Floats:
        numbers = _numbers(value)[:, at]
        return np.nan_to_num(
            numbers, nan=self.median[at], neginf=self.low[at], posinf=self.high[at]
        )


@dataclass(frozen=True)
class _Factor:
    """New rows get the commonest level for one that is missing or unseen."""

    suffixes: list[str]
    commonest: int

    def read(self, value: Any) -> Any:
        usual = self.commonest
        return columns.codes_among(value, self.suffixes, unknown=usual, missing=usual)

    def part(self, codes: Any, at: int) -> Floats:
        return np.asarray(codes == at, dtype=np.float64)


class Design:
    def __init__(self, formula: Node, *, fill_missing: bool) -> None:
        self._formula = formula
        self._fill_missing = fill_missing
        self._learned: dict[Node, Any] = {}

    def learn(self, frame: pd.DataFrame, y: Floats) -> tuple[NDArray[np.bool_], list[str]]:
        """Fixes the columns. Gives the rows to fit on, and notes on what is left out."""
        expanded = Terms(self._formula, list(frame.columns))
        self.intercept = expanded.intercept
        self._nodes = {at: expanded.variables[at] for term in expanded.terms for at in term}
        values = {at: evaluate(node, frame, self._learned) for at, node in self._nodes.items()}

        complete = np.ones(len(frame), dtype=bool)
        empty, gappy = [], []
        for at, value in values.items():
            missing = np.asarray(value.isna()).reshape(len(frame), -1).any(axis=1)
            if missing.all():
                empty.append(at)
            elif missing.any() and not self._fill_missing:
                gappy.append(at)
                complete &= ~missing
        notes = [f"Left out as missing in every row: {self._name(empty)}."] if empty else []
        if gappy:
            gaps = f"{(~complete).sum():,} of {len(frame):,} rows lack {self._name(gappy)}"
            remedy = "To keep them, give Logit fill_missing=True."
            if len(np.unique(y[complete])) < 2:
                raise ValueError(f"{gaps}, and the rest do not hold both classes. {remedy}")
            notes.append(f"{gaps}, and were left out of the fit, as in R. {remedy}")

        self._variables = {
            at: _learn_variable(value[complete] if gappy else value, spell(self._nodes[at]))
            for at, value in values.items()
            if at not in empty
        }
        self._lay_out([term for term in expanded.terms if term.isdisjoint(empty)])
        mostly_zeros = sum(
            isinstance(value, pd.Series) and columns.is_counts(value) for value in values.values()
        ) + (len(self.names_) - len(expanded.terms))
        large = len(frame) * len(self.names_) > _DENSE_CELLS
        self._sparse = large and mostly_zeros > 0.8 * len(self.names_)
        return complete, notes

    def _name(self, variables: list[int]) -> str:
        return quoted_list(spell(self._nodes[at]) for at in variables)

    def _lay_out(self, terms: list[Term]) -> None:
        """Each column is a product of parts: (variable, which of its levels or powers)."""
        self._columns: list[tuple[tuple[int, int], ...]] = []
        has_reference = self.intercept
        for position, term in enumerate(terms):
            choices = []
            for at in sorted(term):
                variable, first = self._variables[at], 0
                if isinstance(variable, _Factor):
                    # The first level goes only where an earlier term already stands for it.
                    margin = term - {at}
                    covered = not margin or any(margin <= earlier for earlier in terms[:position])
                    first, has_reference = int(covered and has_reference), True
                choices.append([(at, part) for part in range(first, len(variable.suffixes))])
            if len(self._columns) + math.prod(map(len, choices)) > MAX_COEFFICIENTS:
                label = ":".join(spell(self._nodes[at]) for at in sorted(term))
                raise ValueError(
                    f'With "{label}" the model has more than {MAX_COEFFICIENTS:,} coefficients, '
                    "the limit. Leave it out, or use Logit() with no formula, which pools rare "
                    "levels."
                )
            self._columns += [parts[::-1] for parts in product(*reversed(choices))]
        self.names_ = [
            ":".join(spell(self._nodes[at]) + self._variables[at].suffixes[p] for at, p in parts)
            for parts in self._columns
        ]

    def reference_levels(self) -> dict[str, str]:
        """For each factor, the first level, unless that has a column of its own."""
        used = {part for parts in self._columns for part in parts}
        return {
            spell(self._nodes[at]): variable.suffixes[0]
            for at, variable in self._variables.items()
            if isinstance(variable, _Factor) and (at, 1) in used and (at, 0) not in used
        }

    def to_matrix(self, frame: pd.DataFrame) -> Matrix:
        read = {
            at: variable.read(evaluate(self._nodes[at], frame, self._learned))
            for at, variable in self._variables.items()
        }

        def products() -> Iterator[Any]:
            for parts in self._columns:
                yield math.prod(self._variables[at].part(read[at], part) for at, part in parts)

        return matrices.stack(products(), (len(frame), len(self._columns)), as_sparse=self._sparse)


def _numbers(value: Any) -> Floats:
    if isinstance(value, pd.DataFrame):
        return value.to_numpy()
    return columns.numbers(value)[:, None]


def _learn_variable(value: Any, label: str) -> _Numeric | _Factor:
    if isinstance(value, pd.Series) and (columns.is_text(value) or columns.is_boolean(value)):
        codes, levels = columns.level_codes(value)
        if columns.is_boolean(value):
            codes, levels = columns.recode(codes, levels, ["FALSE", "TRUE"]), ["FALSE", "TRUE"]
        return _Factor(levels, int(np.bincount(codes[codes >= 0]).argmax()))
    numbers = _numbers(value)
    if infinite := int(np.isinf(numbers).any(axis=1).sum()):
        hint = " Where x can be 0, use log(x + 1)." if "log" in label else ""
        raise ValueError(f"In the formula, {label} is infinite in {infinite:,} rows.{hint}")
    numbers = numbers[~np.isnan(numbers).any(axis=1)]
    suffixes = list(value.columns) if numbers.shape[1] > 1 else [""]
    return _Numeric(suffixes, np.median(numbers, axis=0), numbers.min(axis=0), numbers.max(axis=0))
