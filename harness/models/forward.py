"""Forward selection by AIC. It chooses what fitting every candidate would, but fits only a few.

Take any probabilities q that satisfy a model's likelihood equations, X'q = X'y. By convex duality,
no coefficients reach a log-likelihood above the sum of q ln q + (1 - q) ln(1 - q). One Newton step
from the current fit gives such a q, and with it a close ceiling on what a candidate can gain.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from harness.metrics import Floats
from harness.models import newton
from harness.models.matrices import Matrix, dense

_TOLERANCE = 1e-11
_MAX_CLIPPINGS = 6


@dataclass(frozen=True)
class _Candidate:
    """The current fit, with one more column at a coefficient of zero."""

    design: Floats
    chance: Floats
    weights: Floats
    gradient: Floats
    information: Floats
    step: Floats

    def cannot_gain(self, amount: float, log_likelihood: float) -> bool:
        q = self.design @ self.step
        q *= self.weights
        q += self.chance
        if q.min() >= 0 and q.max() <= 1:
            # The score statistic is a looser ceiling that costs no logarithms.
            if self.gradient @ self.step <= amount:
                return True
        elif not self._bring_into_range(q):
            return False
        q = q.clip(1e-300, 1 - 1e-16)
        return bool(q @ np.log(q) + (1 - q) @ np.log(1 - q) <= log_likelihood + amount)

    def _bring_into_range(self, q: Floats) -> bool:
        """Pins outlying rows at 0 or 1, and lets the other rows make up the difference."""
        weights, information = self.weights.copy(), self.information.copy()
        size = np.sqrt(np.diag(information))
        for _ in range(_MAX_CLIPPINGS):
            outside = np.flatnonzero(np.abs(q - 0.5) > 0.5 + 1e-12)
            if not len(outside):
                return True
            rows, pinned = self.design[outside], q[outside].clip(0, 1)
            excess = rows.T @ (q[outside] - pinned)
            information -= rows.T @ (rows * weights[outside, None])
            if np.diag(information).min() <= 0:
                break
            step = newton.solve(information, excess)
            if not np.abs((information @ step - excess) / size).max() < 1e-9:
                break
            q[outside], weights[outside] = pinned, 0
            q += weights * (self.design @ step)
        return False


def select_forward(
    matrix: Matrix, y: Floats, min_gain: float, max_columns: int | None
) -> tuple[list[int], list[float]]:
    """The chosen columns in order, and the AIC before the first and after each."""
    if not sparse.issparse(matrix):
        matrix = np.asfortranarray(matrix - matrix.mean(axis=0))
    squared = matrix.multiply(matrix) if sparse.issparse(matrix) else matrix**2
    # The intercept, the chosen columns, and a place for the candidate.
    design = np.ones((len(y), 8), order="F")
    fit = newton.fit_logistic(design[:, :1], y)
    chosen: list[int] = []
    aics = [2 - 2 * fit.log_likelihood]
    while len(chosen) != max_columns:
        width = len(chosen) + 2
        if width > design.shape[1]:
            design = np.asfortranarray(np.hstack([design, design]))
        # A column costs 2 in AIC, which is 1 in log-likelihood.
        best = _best_addition(matrix, squared, y, design[:, :width], fit, 1 + min_gain / 2)
        if best is None:
            break
        column, fit = best
        design[:, width - 1 : width] = dense(matrix[:, column : column + 1])
        chosen.append(column)
        aics.append(2 * width - 2 * fit.log_likelihood)
    return chosen, aics


def _best_addition(
    matrix: Matrix,
    squared: Matrix,
    y: Floats,
    design: Floats,
    fit: newton.LogisticFit,
    least_gain: float,
) -> tuple[int, newton.LogisticFit] | None:
    """Each candidate is tried in the last column of `design`, the most promising first."""
    chance = newton.probabilities(fit.log_odds)
    weights, current = chance * (1 - chance), design[:, :-1]
    weighted = current * weights[:, None]
    information = np.pad(weighted.T @ current, (0, 1))
    shared, total = (matrix.T @ weighted).T, squared.T @ weights
    own_gradient, gradients = current.T @ (y - chance), matrix.T @ (y - chance)

    own_step = newton.solve(information[:-1, :-1], own_gradient)
    explained = newton.solve(information[:-1, :-1], shared)
    unexplained = total - (shared * explained).sum(axis=0)
    # This leaves out the columns already chosen, and any that follow exactly from those.
    free = np.flatnonzero(unexplained > 1e-10 * total)
    slopes = (gradients - own_step @ shared)[free] / unexplained[free]

    best = None
    rounding = 10 * _TOLERANCE * abs(fit.log_likelihood)
    for at in np.argsort(-(slopes**2) * unexplained[free], kind="stable"):
        column = int(free[at])
        design[:, -1:] = dense(matrix[:, column : column + 1])
        information[-1] = information[:, -1] = np.append(shared[:, column], total[column])
        step = np.append(own_step - slopes[at] * explained[:, column], slopes[at])
        gradient = np.append(own_gradient, gradients[column])
        # Of columns that gain the same but for rounding, the earlier one wins.
        needed = least_gain + (0 if best is None else -rounding if column < best[0] else rounding)
        candidate = _Candidate(design, chance, weights, gradient, information, step)
        promising = gradient @ step / 2 > needed
        if not promising and candidate.cannot_gain(needed, fit.log_likelihood):
            continue
        start = np.append(fit.coefficients, 0)
        tried = newton.fit_logistic(design, y, start, first_step=step, tolerance=_TOLERANCE)
        if (gain := tried.log_likelihood - fit.log_likelihood) > needed:
            best, least_gain = (column, tried), gain
    return best
