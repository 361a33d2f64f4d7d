"""Rank ranges that hold for all entries at once (Mogstad, Romano, Shaikh and Wilhelm).

BLAS adds in an order that depends on its threads and the processor, and a last bit can move a
range. So it is only ever given whole numbers small enough to be added exactly.
"""

import math
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from harness.metrics import Floats
from harness.sample import CONFIDENCE, NO_ERROR, Sample

type _Singles = NDArray[np.float32]

DRAWS = 2000
_ABOVE = DRAWS + 1 - math.ceil(CONFIDENCE * (DRAWS + 1))
"""How many draws lie at or above the quantile."""
# No partial sum of the product of two vectors this long passes 2**53.
_EXACT_LENGTH = 2.0**26
# Pairs are worked on in pieces that fit the processor's cache.
_STRIP, _BLOCK = 64, 2**18


def rank_ranges(
    losses: Sequence[float],
    row_losses: Iterable[Floats],
    sample: Sample,
    seed: int,
    rounding: float = 0.0,
) -> list[tuple[int, int]]:
    """The best and worst rank of each entry, from its loss overall and on each row.

    Entries come best first. `rounding` is how much of a difference between two of the `losses` may
    come from rounding them.
    """
    entries, size = len(losses), sample.size
    if entries < 2 or size < 2:
        return [(1, entries)] * entries
    units = np.empty(entries)
    whole = np.empty((entries, size), dtype=np.float32)
    for index, values in enumerate(map(sample.parts, row_losses)):
        whole[index], units[index] = _in_whole_units(values - values.mean())
    products = _products(whole)
    del whole
    units /= math.sqrt(size * (size - 1))
    weights = _inverse_errors(products, units, size)
    statistics = (np.subtract.outer(losses, losses) - rounding) * weights
    draws = _normal_draws(products, seed) * units
    worse = _step_down(statistics, weights.astype(np.float32), draws.astype(np.float32), sample)
    lows, highs = 1 + worse.sum(axis=1), entries - worse.sum(axis=0)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _in_whole_units(vectors: Floats) -> tuple[Floats, Floats]:
    """Each vector along the last axis as whole numbers, and the size of its unit."""
    units = np.sqrt(np.square(vectors).sum(axis=-1)) / _EXACT_LENGTH
    return np.rint(vectors / np.where(units > 0, units, 1.0)[..., None]), units


def _products(whole: _Singles) -> Floats:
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


def _step_down(
    statistics: Floats, weights: _Singles, draws: _Singles, sample: Sample
) -> NDArray[np.bool_]:
    """Whether j is worse than k. Each decided pair lowers the bar for the others."""
    worse = np.zeros(statistics.shape, dtype=bool)
    largest = np.full(DRAWS, np.inf)
    while True:
        # A draw's largest difference can only fall from step to step, so most draws are known to
        # lie below the quantile without being looked at again.
        highest, others = np.split(np.argsort(-largest), [2 * _ABOVE])
        largest[highest] = _largest_differences(draws[highest], weights, worse)
        others = others[largest[others] > np.sort(largest[highest])[-_ABOVE]]
        largest[others] = _largest_differences(draws[others], weights, worse)
        decided = (statistics > sample.widen(np.sort(largest)[-_ABOVE])) & ~worse
        if not decided.any():
            return worse
        worse |= decided


def _largest_differences(draws: _Singles, weights: _Singles, worse: NDArray[np.bool_]) -> Floats:
    """Each draw's largest standardised difference over the statements that are still open.

    One product serves both statements about a pair. Entries come best first, so only the one that
    calls the later entry worse can have been decided.
    """

    def strip(first: int) -> Floats:
        last = first + _STRIP
        scale = np.triu(weights[first:last, first:])
        undecided = np.ascontiguousarray(~worse[first:, first:last].T, np.float32)
        size, some_decided = max(_BLOCK // scale.size, 1), not undecided.all()
        largest = np.empty(len(draws))
        for start in range(0, len(draws), size):
            block = draws[start : start + size]
            pairs = block[:, None, first:] - block[:, first:last, None]
            pairs *= scale
            earlier_worse = -pairs.min(axis=(1, 2))
            if some_decided:
                pairs *= undecided
            largest[start : start + size] = np.maximum(earlier_worse, pairs.max(axis=(1, 2)))
        return largest

    if len(weights) <= _STRIP:
        return strip(0)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        by_strip = np.array(list(pool.map(strip, range(0, len(weights), _STRIP))))
    largest: Floats = by_strip.max(axis=0)
    return largest
