"""Unpenalised logistic regression by Newton's method, as plain functions of arrays.

statsmodels' and scikit-learn's Newton solvers take about twice as long, and neither gives the
direction of separation, or starts from the step that forward selection has already worked out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from harness.metrics import Floats
from harness.models.matrices import Matrix

_MAX_STEPS = 100
_MAX_HALVINGS = 40
_ROUNDING = 1e-11
_BLOCK_CELLS = 60_000


@dataclass(frozen=True)
class LogisticFit:
    coefficients: Floats
    log_likelihood: float
    log_odds: Floats
    converged: bool
    runaway: Floats | None
    """Under separation, the direction in which the coefficients grow without end."""


def fit_logistic(
    design: Matrix,
    y: Any,
    start: Floats | None = None,
    *,
    first_step: Floats | None = None,
    tolerance: float = 1e-22,
) -> LogisticFit:
    """Maximum likelihood. `design` holds its own column of ones, if it is to have one.

    It stops once another step would gain less than the share `tolerance` of the log-likelihood.
    """
    y = np.asarray(y, dtype=np.float64)
    coefficients = np.zeros(design.shape[1]) if start is None else start
    log_odds = design @ coefficients
    reached = log_likelihood(y, log_odds)
    for steps in range(_MAX_STEPS):
        if steps or first_step is None:
            chance = probabilities(log_odds)
            step = solve(information(design, chance), design.T @ (y - chance))
        else:
            step = first_step
        move = design @ step
        slack = _ROUNDING * (abs(reached) + 1)
        for halvings in range(_MAX_HALVINGS):
            share = 0.5**halvings
            moved = log_odds + share * move
            tried = log_likelihood(y, moved)
            if tried >= reached - slack:
                coefficients, log_odds = coefficients + share * step, moved
                break
        else:
            break
        gained, reached = tried - reached, tried
        longest = max(move.max(), -move.min())
        # The weights change no faster than the log-odds, which bounds the next step's gain.
        if gained < slack or (longest < 0.1 and gained * longest**2 < tolerance * abs(reached)):
            # At a true maximum the steps vanish. Under separation they stay long and gain nothing.
            runaway = step if longest > 0.1 else None
            return LogisticFit(coefficients, reached, log_odds, True, runaway)
    return LogisticFit(coefficients, reached, log_odds, False, None)


def probabilities(log_odds: Floats) -> Floats:
    # Several times as fast as scipy's expit.
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 700))))


def log_likelihood(y: Floats, log_odds: Floats) -> float:
    against = np.abs(log_odds)
    wrong_side = (log_odds > 0) != (y > 0)
    return -float(against @ wrong_side + np.log(1 + np.exp(-against)).sum())


def null_log_likelihood(y: Floats) -> float:
    """That of the intercept-only model."""
    share = float(y.mean())
    return float(len(y) * (share * np.log(share) + (1 - share) * np.log1p(-share)))


def information(design: Matrix, chance: Floats) -> Floats:
    """Fisher's information: the inverse of the coefficients' covariance."""
    root = np.sqrt(chance * (1 - chance))[:, None]
    if sparse.issparse(design):
        weighted = design.multiply(root).tocsc()
        return np.asarray((weighted.T @ weighted).toarray())
    width = design.shape[1]
    total = np.zeros((width, width))
    rows = max(_BLOCK_CELLS // width, width, 1024)
    for start in range(0, len(design), rows):
        weighted = design[start : start + rows] * root[start : start + rows]
        total += weighted.T @ weighted
    return total


def solve(matrix: Floats, right: Floats) -> Floats:
    """For a positive semi-definite matrix, whatever the units of its columns."""
    size = np.sqrt(np.diag(matrix))
    size[size == 0] = 1
    scaled = matrix / size / size[:, None]
    # Separation leaves the matrix singular to within rounding.
    np.fill_diagonal(scaled, 1 + 1e-15 * (len(size) + 10))
    try:
        factor = linalg.cho_factor(scaled, check_finite=False)
        solution = linalg.cho_solve(factor, (right.T / size).T, check_finite=False)
    except linalg.LinAlgError:
        solution = linalg.lstsq(scaled, (right.T / size).T)[0]
    return np.asarray((solution.T / size).T)
