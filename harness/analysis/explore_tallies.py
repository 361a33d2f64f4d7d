"""A column as its distinct values and their counts, so that a sparse one is never filled in."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.analysis.exploration import Kind, Moments
from harness.metrics import Floats
from harness.models import columns
from harness.models.columns import Column

type Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Rows:
    """A table, taken apart once: pandas is slow to hand out thousands of columns."""

    size: int
    columns: Mapping[Hashable, Column]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(len(table), dict(table.items()))


@dataclass(frozen=True)
class Tally:
    values: Floats
    """Sorted and distinct. For a category, the positions of its levels."""
    running: Counts
    """The rows below each value, and then all the known rows."""
    rows: int

    @property
    def counts(self) -> Counts:
        return self.running[1:] - self.running[:-1]

    @property
    def known(self) -> int:
        return int(self.running[-1])

    @property
    def missing(self) -> int:
        return self.rows - self.known

    def between(self, cuts: Floats) -> Counts:
        """Rows before the first cut, from each cut to the next, and from the last on."""
        below = self.running[self.values.searchsorted(np.concatenate([[-np.inf], cuts, [np.inf]]))]
        return below[1:] - below[:-1]

    def at_levels(self, levels: int) -> Counts:
        counts = np.zeros(levels, dtype=np.int64)
        counts[self.values.astype(np.intp)] = self.counts
        return counts

    def quantiles(self, shares: Floats) -> Floats:
        return self.values[self.running[1:].searchsorted(shares * self.known)]

    def moments(self) -> Moments:
        if not (known := self.known):
            return Moments()
        shares = self.counts / known
        mean = float(self.values.dot(shares))
        variance = float(np.square(self.values - mean).dot(shares))
        return Moments(mean, math.sqrt(variance * known / (known - 1)) if known > 1 else None)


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
    sparse = columns.is_counts(column)
    stored_positive = positive[columns.stored_counts(column)[0]] if sparse else positive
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
    zeros = rows - len(stored)
    ordered = np.sort(np.append(stored, 0.0) if zeros else stored)
    # Sorting puts whatever is not finite at the ends.
    ordered = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    is_edge = np.ones(len(ordered) + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
    running = is_edge.nonzero()[0]
    values = ordered[running[:-1]]
    if zeros:
        running[values.searchsorted(0.0) + 1 :] += zeros - 1
    return Tally(values, running, rows)


def largest_gap(one: Tally, other: Tally, kind: Kind) -> float:
    """Kolmogorov and Smirnov's distance, missing values first; for a category, by level."""
    gap = abs(one.missing / one.rows - other.missing / other.rows)
    if kind == "category":
        size = 1 + int(max(side.values.max(initial=0) for side in (one, other)))
        apart = one.at_levels(size) / one.rows - other.at_levels(size) / other.rows
        return max(gap, float(np.abs(apart).max()))
    # The other's share rises only at its own values, so the widest gap is just before or at one.
    ours, theirs = ((side.running + side.missing) / side.rows for side in (one, other))
    before = one.values.searchsorted(other.values)
    at = before + (np.append(one.values, np.nan)[before] == other.values)
    ahead, behind = ours[before] - theirs[:-1], theirs[1:] - ours[at]
    return float(max(ahead.max(initial=gap), behind.max(initial=gap)))


def _stored(column: Column) -> Floats:
    sparse = columns.is_counts(column)
    return columns.stored_counts(column)[1] if sparse else columns.numbers(column)
