"""A column as its distinct values and their counts, so that a sparse one is never filled in."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.analysis.exploration import Kind, Moments
from harness.metrics import Floats
from harness.models import columns
from harness.models.columns import Column

Counts: TypeAlias = NDArray[np.int64]


@dataclass(frozen=True)
class Tally:
    values: Floats
    """Sorted and distinct. For a category, the positions of its levels."""
    counts: Counts
    missing: int

    @property
    def known(self) -> int:
        return int(self.counts.sum())

    @property
    def rows(self) -> int:
        return self.known + self.missing

    def below(self, limits: Floats, *, inclusive: bool = False) -> Counts:
        positions = self.values.searchsorted(limits, "right" if inclusive else "left")
        return np.append(0, self.counts.cumsum())[positions]

    def between(self, cuts: Floats) -> Counts:
        """Rows before the first cut, from each cut to the next, and from the last on."""
        return np.diff(self.below(np.concatenate([[-np.inf], cuts, [np.inf]])))

    def at_levels(self, levels: int) -> Counts:
        counts = np.zeros(levels, dtype=np.int64)
        counts[self.values.astype(np.intp)] = self.counts
        return counts

    def quantiles(self, shares: Floats) -> Floats:
        return self.values[self.counts.cumsum().searchsorted(shares * self.known)]

    def moments(self) -> Moments:
        if not (known := self.known):
            return Moments()
        mean = float((self.values * (self.counts / known)).sum())
        squares = float((np.square(self.values - mean) * self.counts).sum())
        return Moments(mean, math.sqrt(squares / (known - 1)) if known > 1 else None)


@dataclass(frozen=True)
class ColumnTallies:
    name: str
    kind: Kind
    levels: list[str]
    """For a category: every level, in the labelled rows or the others."""
    labelled: Tally
    negative: Tally
    positive: Tally
    others: dict[str, Tally]


def kind_of(column: Column) -> Kind:
    return (
        "category" if columns.is_text(column) else "date" if columns.is_date(column) else "number"
    )


def tally_column(
    column: Column, positive: NDArray[np.bool_], others: dict[str, Column]
) -> ColumnTallies:
    parts, kind = [column, *others.values()], kind_of(column)
    levels: list[str] = []
    if kind == "category":
        codes, found = pd.factorize(pd.concat(parts, ignore_index=True))
        levels = found.astype(str).tolist()
        ends = np.cumsum([len(part) for part in parts])[:-1]
        values = np.split(np.where(codes < 0, np.nan, codes), ends)
    else:
        values = [_stored(part) for part in parts]
    stored_positive = positive
    if columns.is_counts(column):
        array: Any = column.array
        stored_positive = positive[array.sp_index.to_int_index().indices]
    positives = int(np.count_nonzero(positive))
    return ColumnTallies(
        name=str(column.name),
        kind=kind,
        levels=levels,
        labelled=tally(values[0], len(column)),
        negative=tally(values[0].compress(~stored_positive), len(column) - positives),
        positive=tally(values[0].compress(stored_positive), positives),
        others={
            name: tally(stored, len(part))
            for (name, part), stored in zip(others.items(), values[1:], strict=True)
        },
    )


def tally(stored: Floats, rows: int) -> Tally:
    """Of `rows` values, where those that are not stored are zero."""
    known = stored[np.isfinite(stored)]
    zeros = rows - len(stored)
    values, counts = np.unique(np.append(known, 0.0) if zeros else known, return_counts=True)
    if zeros:
        counts[values == 0] += zeros - 1
    return Tally(values, counts, len(stored) - len(known))


def largest_gap(one: Tally, other: Tally, kind: Kind) -> float:
    """Kolmogorov and Smirnov's distance, missing values first; for a category, by level."""
    values = np.concatenate([one.values, other.values])

    def shares(side: Tally) -> Floats:
        up_to = side.below(values, inclusive=True)
        rows = up_to - side.below(values) if kind == "category" else up_to + side.missing
        return np.asarray(np.append(rows, side.missing) / side.rows)

    return float(np.abs(shares(one) - shares(other)).max())


def _stored(column: Column) -> Floats:
    if columns.is_counts(column):
        array: Any = column.array
        return np.asarray(array.sp_values, dtype=np.float64)
    return columns.numbers(column)
