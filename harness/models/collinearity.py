"""Which columns repeat what others say, as plain functions of arrays."""

import numpy as np
from scipy import linalg, sparse

from harness.metrics import Floats
from harness.models.matrices import Matrix, dense

_RIDGE = 1e-12


def correlations(matrix: Matrix) -> Floats:
    """Of the columns of a dense or sparse matrix with no missing value. NaN for a constant."""
    constant = dense(matrix.max(axis=0) - matrix.min(axis=0)).ravel() == 0
    means = np.asarray(matrix.mean(axis=0), dtype=np.float64).ravel()
    if sparse.issparse(matrix):
        matrix = matrix.astype(np.float64)
        products = dense(matrix.T @ matrix) - matrix.shape[0] * np.outer(means, means)
    else:
        centred = matrix - means
        products = centred.T @ centred
    squares = np.diag(products)
    size = np.sqrt(np.where(constant | (squares <= 0), np.nan, squares))
    return np.asarray(np.clip(products / size / size[:, None], -1, 1))


def vif(matrix: Matrix) -> Floats:
    """1 / (1 - R²) of each column on the others: inf if exactly collinear, NaN if constant."""
    correlation = correlations(matrix)
    repeats = redundant_columns(correlation)
    free = [at for at in range(len(correlation)) if at not in repeats]
    factors = np.full(len(correlation), np.nan)
    factors[free] = np.diag(np.linalg.inv(correlation[np.ix_(free, free)]))
    for column, sources in repeats.items():
        if sources:
            factors[[column, *sources]] = np.inf
    return factors


def redundant_columns(products: Floats) -> dict[int, list[int]]:
    """Each column that is a linear combination of earlier ones, and which those are.

    `products` is X'X, or the correlations. A column of zeros or NaN is made of no others.
    """
    squares = np.diag(products)
    live = np.flatnonzero(squares > 0)
    repeats: dict[int, list[int]] = {int(at): [] for at in np.flatnonzero(~(squares > 0))}
    size = np.sqrt(squares[live])
    scaled = products[np.ix_(live, live)] / size / size[:, None]

    def unexplained(ridge: float) -> Floats:
        ridged = scaled + ridge * np.eye(len(live))
        return np.asarray(np.diag(linalg.cholesky(ridged, check_finite=False)) ** 2)

    # Where the earlier columns explain everything, what is left over is the ridge's own doing.
    ridge = _RIDGE * (1 + len(live) / 100)
    repeated = unexplained(4 * ridge) > 2 * unexplained(ridge)
    if repeated.any():
        free = ~repeated
        weights = np.linalg.solve(scaled[np.ix_(free, free)], scaled[np.ix_(free, repeated)])
        for column, weight in zip(live[repeated], np.abs(weights.T), strict=True):
            repeats[int(column)] = live[free][weight > 1e-5 * weight.max()].tolist()
    return dict(sorted(repeats.items()))
