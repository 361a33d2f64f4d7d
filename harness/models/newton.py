"""Unpenalised logistic regression by Newton's method, as plain functions of arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from harness.models.columns import Floats, Matrix

_MAX_STEPS = 100
_MAX_HALVINGS = 40
_TOLERANCE = 1e-11
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class LogisticFit:
    coefficients: Floats
    log_likelihood: float
    log_odds: Floats
    converged: bool
    runaway: Floats | None
    """Under separation, the direction in which the coefficients grow without end."""


def fit_logistic(design: Matrix, y: Any, start: Floats | None = None) -> LogisticFit:
    """Maximum likelihood. `design` holds its own column of ones, if it is to have one."""
    y = np.asarray(y, dtype=np.float64)
    coefficients = np.zeros(design.shape[1]) if start is None else start
    log_odds = design @ coefficients
    reached = log_likelihood(y, log_odds)
    for _ in range(_MAX_STEPS):
        chance = expit(log_odds)
        gradient = design.T @ (y - chance)
        step = solve(information(design, chance), gradient)
        move = design @ step
        slack = _TOLERANCE * (abs(reached) + 1)
        for halvings in range(_MAX_HALVINGS):
            share = 0.5**halvings
            tried = log_likelihood(y, log_odds + share * move)
            if tried >= reached - slack:
                coefficients = coefficients + share * step
                log_odds = log_odds + share * move
                break
        else:
            break
        gained, reached = tried - reached, tried
        if gained < slack:
            # At a true maximum the steps vanish. Under separation they stay long and gain nothing.
            runaway = step if np.abs(move).max() > 0.1 else None
            return LogisticFit(coefficients, reached, log_odds, True, runaway)
    return LogisticFit(coefficients, reached, log_odds, False, None)


def log_likelihood(y: Floats, log_odds: Floats) -> float:
    against = (1 - 2 * y) * log_odds
    return -float(np.maximum(against, 0).sum() + np.log1p(np.exp(-np.abs(against))).sum())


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
    rows = max(_BLOCK_CELLS // width, width)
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
