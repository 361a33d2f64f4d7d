"""Forward selection by AIC. It chooses what fitting every candidate would, but fits only a few.

For any probabilities q that satisfy the likelihood equations, no coefficients gain more
log-likelihood over the current fit p than the divergence of q from p (convex duality). One Newton
step gives such a q wherever it stays within [0, 1], and its divergence is at most the candidate's
score statistic. So a candidate whose score statistic is below the best gain yet cannot win.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from harness.models import newton
from harness.models.columns import Floats, Matrix, dense


def select_forward(
    matrix: Matrix, y: Floats, min_gain: float, max_columns: int | None
) -> tuple[list[int], list[float]]:
    """The chosen columns in order, and the AIC before the first and after each."""
    if not sparse.issparse(matrix):
        matrix = np.asfortranarray(matrix - matrix.mean(axis=0))
    squared = matrix.multiply(matrix) if sparse.issparse(matrix) else matrix**2
    design = np.ones((len(y), 1), order="F")
    fit = newton.fit_logistic(design, y)
    chosen: list[int] = []
    aics = [2 - 2 * fit.log_likelihood]
    while len(chosen) != max_columns:
        # A column costs 2 in AIC, which is 1 in log-likelihood.
        best = _best_addition(matrix, squared, y, design, fit, least_gain=1 + min_gain / 2)
        if best is None:
            break
        column, design, fit = best
        chosen.append(column)
        aics.append(2 * design.shape[1] - 2 * fit.log_likelihood)
    return chosen, aics


def _best_addition(
    matrix: Matrix,
    squared: Matrix,
    y: Floats,
    design: Floats,
    fit: newton.LogisticFit,
    least_gain: float,
) -> tuple[int, Floats, newton.LogisticFit] | None:
    chance = expit(fit.log_odds)
    weights = chance * (1 - chance)
    shared = (matrix.T @ (design * weights[:, None])).T
    explained = newton.solve(newton.information(design, chance), shared)
    total = squared.T @ weights
    unexplained = total - (shared * explained).sum(axis=0)
    # This leaves out the columns already chosen, and any that follow exactly from those.
    candidates = np.flatnonzero(unexplained > 1e-10 * total)
    gradient = (matrix.T @ (y - chance) - (design.T @ (y - chance)) @ explained)[candidates]
    slopes = gradient / unexplained[candidates]
    scores = slopes * gradient

    best = None
    for at in np.argsort(-scores, kind="stable"):
        column = int(candidates[at])
        values = dense(matrix[:, column : column + 1])[:, 0]
        if scores[at] <= least_gain:
            stepped = chance + weights * slopes[at] * (values - design @ explained[:, column])
            if stepped.min() >= 0 and stepped.max() <= 1:
                continue
        wider = np.empty((len(y), design.shape[1] + 1), order="F")
        wider[:, :-1], wider[:, -1] = design, values
        tried = newton.fit_logistic(wider, y, start=np.append(fit.coefficients, 0))
        gain = tried.log_likelihood - fit.log_likelihood
        # Of columns that gain the same but for rounding, the earlier one wins.
        rounding = 1e-10 * abs(fit.log_likelihood)
        margin = 0 if best is None else -rounding if column < best[0] else rounding
        if gain > least_gain + margin:
            best, least_gain = (column, wider, tried), gain
    return best
