"""What a lab report says about a fitted logistic model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import NormalDist

import pandas as pd

INTERCEPT = "(Intercept)"

_Z_95 = NormalDist().inv_cdf(0.975)
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "_%$#&{}"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass(frozen=True)
class Coefficient:
    """None stands for what a penalised fit does not have, or what is too large to hold."""

    name: str
    estimate: float
    standard_error: float | None
    z: float | None
    p_value: float | None
    odds_ratio: float | None
    odds_ratio_low: float | None
    """With `odds_ratio_high`, Wald's 95% interval."""
    odds_ratio_high: float | None


@dataclass(frozen=True, repr=False)
class Summary:
    coefficients: tuple[Coefficient, ...]
    rows: int
    log_likelihood: float
    deviance: float
    null_deviance: float
    aic: float | None
    mcfadden_r2: float
    equation: str
    equation_latex: str
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame([asdict(coefficient) for coefficient in self.coefficients])
        return frame.set_index("name").rename_axis(None).astype(float)

    def describe_fit(self) -> str:
        aic = "" if self.aic is None else f"AIC {self.aic:.4f}, "
        return (
            f"{self.rows:,} rows, log-likelihood {self.log_likelihood:.4f}, deviance "
            f"{self.deviance:.4f} (null {self.null_deviance:.4f}), {aic}"
            f"McFadden's R² {self.mcfadden_r2:.4f}"
        )

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.6g}".format)
        return "\n".join([table, "", self.describe_fit(), *self.notes])


def summarise(
    names: Sequence[str],
    estimates: Sequence[float],
    standard_errors: Sequence[float | None] | None,
    *,
    rows: int,
    log_likelihood: float,
    null_log_likelihood: float,
    notes: Sequence[str],
    standardised: Mapping[str, tuple[float, float]] | None = None,
) -> Summary:
    """`standard_errors` is None for a penalised fit, which has no AIC either.

    `standardised` has the centre and spread of the columns that were rescaled before the fit.
    """
    right_side = partial(_right_side, names, estimates, standardised or {})
    errors = [None] * len(names) if standard_errors is None else standard_errors
    return Summary(
        coefficients=tuple(map(_coefficient, names, estimates, errors, strict=True)),
        rows=rows,
        log_likelihood=log_likelihood,
        deviance=-2 * log_likelihood,
        null_deviance=-2 * null_log_likelihood,
        aic=None if standard_errors is None else 2 * len(names) - 2 * log_likelihood,
        mcfadden_r2=1 - log_likelihood / null_log_likelihood,
        equation="log(p / (1 - p)) = " + right_side(latex=False),
        equation_latex=r"\log\frac{p}{1 - p} = " + right_side(latex=True),
        notes=tuple(notes),
    )


def _coefficient(name: str, estimate: float, error: float | None) -> Coefficient:
    if error is None or not 0 < error < math.inf:
        return Coefficient(name, estimate, None, None, None, _exp(estimate), None, None)
    z = estimate / error
    low, high = _exp(estimate - _Z_95 * error), _exp(estimate + _Z_95 * error)
    p_value = math.erfc(abs(z) / math.sqrt(2))
    return Coefficient(name, estimate, error, z, p_value, _exp(estimate), low, high)


def _exp(value: float) -> float | None:
    return math.exp(value) if value < 709 else None


def _right_side(
    names: Sequence[str],
    estimates: Sequence[float],
    standardised: Mapping[str, tuple[float, float]],
    *,
    latex: bool,
) -> str:
    def figure(value: float, digits: int = 5) -> str:
        size, _, power = f"{abs(value):.{digits}g}".partition("e")
        if not power:
            return size
        return rf"{size} \times 10^{{{int(power)}}}" if latex else f"{size}e{power}"

    parts = []
    for name, estimate in zip(names, estimates, strict=True):
        column = rf"\text{{{name.translate(_LATEX)}}}" if latex else name
        if name in standardised:
            centre, spread = standardised[name]
            if centre:
                # A date's centre is far larger than its spread, and needs that many more digits.
                digits = 5 + int(math.log10(max(abs(centre) / spread, 1)))
                column = f"({column} {'+' if centre < 0 else '-'} {figure(centre, digits)})"
            by = figure(spread)
            column = rf"\frac{{{column}}}{{{by}}}" if latex else f"{column} / {by}"
        size = figure(estimate)
        if name != INTERCEPT:
            size += rf" \cdot {column}" if latex else f" * {column}"
        parts.append(f"{'-' if estimate < 0 else '+'} {size}")
    text = " ".join(parts)
    return text[2:] if text.startswith("+") else f"-{text[2:]}"
