"""The scored rows as a sample: what in it is independent, and so how sure a mean over it is."""

import copy
import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from harness.metrics import Floats

CONFIDENCE = 0.95
NO_ERROR = 1e-13
"""A standard error this small is zero but for rounding, and decides nothing."""


class Sample:
    """Independent rows or, where rows share `groups`, independent groups."""

    def __init__(self, rows: int, groups: NDArray[np.int64] | None = None) -> None:
        self.size = rows
        """How many independent parts it has."""
        self._groups: NDArray[np.intp] | None = None
        self._freedom = math.inf
        if groups is None:
            return
        _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        # A single group shows no spread between groups; its rows can only speak for that group.
        if 1 < len(sizes) < rows:
            self.size, self._groups = len(sizes), places
            self._stretch = (self.size - 1) / (rows - sizes)
            self._freedom = _degrees_of_freedom(sizes)

    def resting_on(self, rows: NDArray[np.bool_]) -> Self:
        """For a score whose spread comes mostly from these rows."""
        fewer = copy.copy(self)
        parts = np.flatnonzero(rows) if self._groups is None else self._groups[rows]
        fewer._freedom = min(self._freedom, _degrees_of_freedom(np.bincount(parts)))
        return fewer

    def parts(self, row_values: Floats) -> Floats:
        """A value for each independent part. Their mean varies as that of `row_values` does.

        For groups these are the pseudo-values of the jackknife that leaves out one group.
        """
        if self._groups is None:
            return row_values
        values: Floats = self._stretch * np.bincount(self._groups, row_values - row_values.mean())
        return values

    def standard_error(self, row_values: Floats) -> float:
        """Of their mean."""
        if self.size < 2:
            return 0.0
        return float(self.parts(row_values).std(ddof=1)) / math.sqrt(self.size)

    def widen(self, bar: float) -> float:
        """A normal quantile, raised to Student's where the spread was taken from few parts.

        The approximation is Wallace's, since SciPy would be slow to import.
        """
        if math.isinf(freedom := self._freedom):
            return bar
        stretched = bar * (8 * freedom + 3) / (8 * freedom + 1)
        return math.sqrt(freedom * math.expm1(stretched**2 / freedom))


def _degrees_of_freedom(sizes: NDArray[np.intp]) -> float:
    """By Kish's count, in which a few large groups among many small ones are worth only a few."""
    return max(int(sizes.sum()) ** 2 / int(np.square(sizes).sum()) - 1, 1.0)
