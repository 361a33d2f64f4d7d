"""One line of numbers for each column."""

import math

import numpy as np

from harness.analysis.exploration import ColumnSummary, Moments, Shift
from harness.analysis.explore_tallies import ColumnTallies, Tally, largest_gap

_DECILES = np.arange(1, 10) / 10
_FALSE_ALARMS = 0.05


def summarise(column: ColumnTallies, among: int) -> ColumnSummary:
    """`among` is the number of columns, since with many some will differ by chance."""
    labelled = column.labelled
    return ColumnSummary(
        name=column.name,
        kind=column.kind,
        missing=labelled.missing,
        missing_share=labelled.missing / labelled.rows,
        distinct=len(labelled.values),
        strength=_strength(column),
        overall=_moments(column, labelled),
        negative=_moments(column, column.negative),
        positive=_moments(column, column.positive),
        shifts={name: _shift(column, other, among) for name, other in column.others.items()},
    )


def _moments(column: ColumnTallies, side: Tally) -> Moments:
    return Moments() if column.kind == "category" else side.moments()


def _strength(column: ColumnTallies) -> float:
    """Cramér's V over levels or deciles, with Bergsma's correction for their number."""
    cuts = column.labelled.values
    if column.kind != "category" and len(cuts) > len(_DECILES):
        # Cutting just past each decile keeps a common value, such as zero, apart from the rest.
        cuts = np.nextafter(column.labelled.quantiles(_DECILES), np.inf)
    negatives, positives = (
        np.append(side.between(cuts), side.missing) for side in (column.negative, column.positive)
    )
    rows = negatives + positives
    rows, positives = rows[rows > 0], positives[rows > 0]
    total, share = rows.sum(), positives.sum() / rows.sum()
    explained = (np.square(positives - share * rows) / rows).sum() / (total * share * (1 - share))
    beyond_chance = explained - (len(rows) - 1) / (total - 1)
    return round(math.sqrt(max(beyond_chance, 0.0)), 6)


def _shift(column: ColumnTallies, other: Tally, among: int) -> Shift:
    labelled = column.labelled
    gap = largest_gap(labelled, other, column.kind)
    by_chance = math.sqrt(
        math.log(2 * among / _FALSE_ALARMS) / 2 * (1 / labelled.rows + 1 / other.rows)
    )
    unseen = None
    if column.kind == "category":
        # Levels are numbered as first met, and the labelled rows come first.
        unseen = float(other.counts[other.values >= len(labelled.values)].sum() / other.rows)
    return Shift(
        gap, gap > by_chance, other.missing / other.rows, _moments(column, other).mean, unseen
    )
