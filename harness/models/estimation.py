"""From a model matrix to estimates, with a word on every column that gives trouble."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from harness.metrics import Floats
from harness.models import newton
from harness.models.collinearity import redundant_columns
from harness.models.matrices import Matrix, dense
from harness.models.summary import INTERCEPT
from harness.phrases import quoted_list

MAX_COEFFICIENTS = 5000

_NAMED = 8


@dataclass(frozen=True)
class Estimates:
    kept: list[int]
    """The columns of the design that have an estimate. The intercept, if any, is column 0."""
    values: Floats
    standard_errors: Floats
    log_likelihood: float
    warnings: list[str]


def estimate(matrix: Matrix, y: Floats, names: Sequence[str], *, intercept: bool) -> Estimates:
    """`names` are those of the design: the intercept, if any, and then the matrix's columns."""
    if len(names) > MAX_COEFFICIENTS:
        raise ValueError(
            f"The model has {len(names):,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            "Choose fewer columns, or use scikit-learn's LogisticRegression."
        )
    design, centres = _design(matrix, intercept)
    repeats = redundant_columns(dense(design.T @ design))
    warnings = _describe_repeats(repeats, names)
    kept = [at for at in range(len(names)) if at not in repeats]
    if not kept:
        raise ValueError("The model has no intercept, and no column but zeros.")
    if repeats:
        design, centres = design[:, kept], centres[kept]

    fit = newton.fit_logistic(design, y)
    if fit.runaway is not None:
        warnings.append(
            _describe_separation(design, centres, y, fit.runaway, [names[at] for at in kept])
        )
    elif not fit.converged:
        warnings.append("The fit did not converge, so its estimates cannot be trusted.")

    covariance = newton.solve(
        newton.information(design, newton.probabilities(fit.log_odds)), np.eye(len(kept))
    )
    values, variances = fit.coefficients.copy(), np.diag(covariance).copy()
    if intercept:
        undo_centring = np.concatenate([[1], -centres[1:]])
        values[0] = undo_centring @ fit.coefficients
        variances[0] = undo_centring @ covariance @ undo_centring
    return Estimates(kept, values, np.sqrt(np.abs(variances)), fit.log_likelihood, warnings)


def _design(matrix: Matrix, intercept: bool) -> tuple[Matrix, Floats]:
    rows, width = matrix.shape
    if not intercept:
        return matrix, np.zeros(width)
    if sparse.issparse(matrix):
        return sparse.hstack([np.ones((rows, 1)), matrix], format="csc"), np.zeros(width + 1)
    # Uncentred, a column such as a timestamp is the intercept to within rounding.
    centres = np.concatenate([[0], matrix.mean(axis=0)])
    design = np.ones((rows, width + 1), order="F")
    np.subtract(matrix, centres[1:], out=design[:, 1:])
    return design, centres


def _describe_repeats(repeats: dict[int, list[int]], names: Sequence[str]) -> list[str]:
    sources = {
        names[column]: [names[at] for at in made_of if names[at] != INTERCEPT]
        for column, made_of in repeats.items()
    }
    constant = [name for name, made_of in sources.items() if not made_of]
    collinear = [name for name, made_of in sources.items() if made_of]
    lines = [f"Left out as constant: {quoted_list(constant, _NAMED)}."] if constant else []
    lines += [
        f'Left out as collinear: "{name}" follows exactly from {quoted_list(sources[name])}.'
        for name in collinear[:_NAMED]
    ]
    if collinear[_NAMED:]:
        lines.append(f"Also left out as collinear: {quoted_list(collinear[_NAMED:], _NAMED)}.")
    return lines


def _describe_separation(
    design: Matrix, centres: Floats, y: Floats, runaway: Floats, names: Sequence[str]
) -> str:
    yes, no = design[y == 1], design[y == 0]
    low_yes, high_yes, low_no, high_no = (
        dense(bound).ravel()
        for bound in (yes.min(axis=0), yes.max(axis=0), no.min(axis=0), no.max(axis=0))
    )
    span = np.maximum(high_yes, high_no) - np.minimum(low_yes, low_no)
    # One column that splits every row drags the others' coefficients along with its own.
    guilty = (low_yes > high_no) | (low_no > high_yes)
    settled = np.abs(design @ runaway) > 1e-3
    if not guilty.any():
        pull = np.abs(runaway) * span
        guilty = pull > 0.01 * pull.max()
    named = quoted_list(compress(names, guilty), _NAMED)
    # A first level has no column of its own, so all the other levels take the blame for it.
    own_values = dense(design[np.flatnonzero(settled)[:1000]][:, guilty]) + centres[guilty]
    first_level = guilty.sum() > 1 and np.isclose(own_values, 0).all(axis=1).any()
    cause = " The cause includes rows where all are 0, such as a rare first level."
    return (
        f"Separation: {named} can tell the class of {settled.sum():,} of {len(y):,} training rows "
        "without error, so those estimates grow without end and their standard errors mean "
        f"nothing.{cause if first_level else ''} Remove the column, merge its rare levels, or use "
        "a penalised model."
    )
