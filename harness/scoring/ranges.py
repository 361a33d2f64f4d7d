"""Rank ranges that hold for all entries at once (Mogstad, Romano, Shaikh and Wilhelm).

BLAS adds in an order that depends on its threads and the processor, and a last bit can move a
range. So it is only ever given whole numbers small enough to be added exactly.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.metrics import Floats
from harness.scoring.score import CONFIDENCE, NO_ERROR

DRAWS = 2000
# No partial sum of the product of two vectors this long passes 2**53.
_EXACT_LENGTH = 2.0**26
_BLOCK = 2**18


def rank_ranges(
    losses: Sequence[float],
    row_losses: Iterable[Floats],
    rows: int,
    seed: int,
    rounding: float = 0.0,
) -> list[tuple[int, int]]:
    """The best and worst rank of each entry, from its loss overall and on each row.

    `rounding` is how much of a difference between two of the `losses` may come from rounding them.
    """
    entries = len(losses)
    if entries < 2 or rows < 2:
        return [(1, entries)] * entries
    units = np.empty(entries)
    whole = np.empty((entries, rows), dtype=np.float32)
    for index, values in enumerate(row_losses):
        whole[index], units[index] = _in_whole_units(values - values.mean())
    products = _products(whole)
    del whole
    units /= math.sqrt(rows * (rows - 1))
    weights = _inverse_errors(products, units, rows)
    draws = _normal_draws(products, seed) * units
    worse = _step_down((np.subtract.outer(losses, losses) - rounding) * weights, weights, draws)
    lows, highs = 1 + worse.sum(axis=1), entries - worse.sum(axis=0)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _in_whole_units(vectors: Floats) -> tuple[Floats, Floats]:
    """Each vector along the last axis as whole numbers, and the size of its unit."""
    units = np.sqrt(np.square(vectors).sum(axis=-1)) / _EXACT_LENGTH
    return np.rint(vectors / np.where(units > 0, units, 1.0)[..., None]), units


def _products(whole: NDArray[np.float32]) -> Floats:
    products = np.zeros((len(whole), len(whole)))
    for start in range(0, whole.shape[1], 2048):
        block = whole[:, start : start + 2048].astype(np.float64)
        products += block @ block.T
    return products


def _inverse_errors(products: Floats, units: Floats, rows: int) -> Floats:
    """One over the standard error of each pair's difference; zero for a pair that is a tie."""
    covariance = products * np.outer(units, units)
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    # Rounding to whole units adds a twelfth of a unit squared per row. A variance that is not far
    # above that says nothing about the entries.
    noise = max(rows, 1000) * np.add.outer(units**2, units**2)
    measurable = variances > np.maximum(10 * noise, NO_ERROR**2)
    return 1 / np.sqrt(np.where(measurable, variances, np.inf))


def _normal_draws(covariance: Floats, seed: int) -> Floats:
    """Seeded draws through a pivoted Cholesky factor, since equal entries make this singular."""
    left = covariance.diagonal().copy()
    negligible = left.max() * 1e-13
    factor = np.zeros_like(covariance)
    for step in range(len(left)):
        pivot = int(left.argmax())
        if left[pivot] <= negligible:
            break
        explained = np.einsum("i,ij->j", factor[:step, pivot], factor[:step])
        factor[step] = (covariance[pivot] - explained) / math.sqrt(left[pivot])
        left -= factor[step] ** 2
    noise, units = _in_whole_units(np.random.default_rng(seed).standard_normal((DRAWS, len(left))))
    draws: Floats = (noise @ np.rint(factor)) * units[:, None]
    return draws


def _step_down(statistics: Floats, weights: Floats, draws: Floats) -> NDArray[np.bool_]:
    """Whether j is worse than k. Each decided pair lowers the bar for the others."""
    worse = np.zeros(statistics.shape, dtype=bool)
    largest = np.full(DRAWS, np.inf)
    while True:
        undecided = np.where(worse, 0, weights).astype(np.float32)
        bar = _quantile_of_largest(draws.astype(np.float32), undecided, largest)
        decided = (statistics > bar) & ~worse
        if not decided.any():
            return worse
        worse |= decided


def _quantile_of_largest(
    draws: NDArray[np.float32], weights: NDArray[np.float32], largest: Floats
) -> float:
    """The 95% quantile of each draw's largest standardised difference.

    `largest` holds the last step's values and is updated. They can only fall, so most draws are
    known to lie below the quantile without being looked at again.
    """
    top = DRAWS + 1 - math.ceil(CONFIDENCE * (DRAWS + 1))
    size = min(max(_BLOCK // weights.size, 1), top)
    order = np.argsort(-largest, kind="stable")
    differences = np.empty((size, *weights.shape), dtype=np.float32)
    bar = -np.inf
    for start in range(0, DRAWS, size):
        block = order[start : start + size]
        if largest[block[0]] <= bar:
            break
        pairs = differences[: len(block)]
        np.subtract(draws[block, :, None], draws[block, None, :], out=pairs)
        pairs *= weights
        largest[block] = pairs.reshape(len(block), -1).max(axis=1)
        if len(fresh := largest[order[: start + size]]) >= top:
            bar = np.partition(fresh, -top)[-top]
    return float(bar)
