"""One column up close: its rows by level or by bin, and its logistic curve."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.analysis.exploration import ColumnDetail, Group, LogisticCurve, value_text
from harness.analysis.explore_tallies import ColumnTallies, Counts, Tally
from harness.metrics import Floats
from harness.models.newton import fit_logistic

MOST_LEVELS = 20
MOST_BINS = 16
_BULK = np.array([0.005, 0.995])


def detail(column: ColumnTallies) -> ColumnDetail:
    groups = _levels(column) if column.kind == "category" else _bins(column)
    sides = [column.labelled, *column.others.values()]
    missing = _groups(column, ["(missing)"], lambda side: np.array([side.missing]))[0]
    some_missing = any(side.missing for side in sides)
    return ColumnDetail(column.name, column.kind, tuple(groups), missing if some_missing else None)


def logistic_curve(values: Floats, labels: NDArray[np.bool_]) -> LogisticCurve | None:
    known = np.isfinite(values)
    values, labels = values[known], labels[known]
    if labels.all() or not labels.any():
        return None
    high, low = values[labels], values[~labels]
    if high.min() >= low.max() or low.min() >= high.max():
        return None
    centre, spread = values.mean(), values.std()
    fit = fit_logistic(np.stack([np.ones(len(values)), (values - centre) / spread]).T, labels)
    slope = fit.coefficients[1] / spread
    return LogisticCurve(float(fit.coefficients[0] - slope * centre), float(slope))


def _groups(
    column: ColumnTallies, labels: list[str], count: Callable[[Tally], Counts]
) -> list[Group]:
    negatives, positives = count(column.negative).tolist(), count(column.positive).tolist()
    others = {name: count(side).tolist() for name, side in column.others.items()}
    return [
        Group(
            label,
            negatives[at],
            positives[at],
            positives[at] / rows if (rows := negatives[at] + positives[at]) else None,
            {name: counts[at] for name, counts in others.items()},
        )
        for at, label in enumerate(labels)
    ]


def _levels(column: ColumnTallies) -> list[Group]:
    size = len(column.levels)
    order = np.argsort(-column.labelled.at_levels(size), kind="stable")
    shown = size if size <= MOST_LEVELS else MOST_LEVELS - 1
    labels = [column.levels[at] for at in order[:shown]]
    if size > shown:
        labels.append(f"({size - shown:,} other levels)")
    starts = np.arange(len(labels))
    return _groups(
        column, labels, lambda side: np.add.reduceat(side.at_levels(size)[order], starts)
    )


def _bins(column: ColumnTallies) -> list[Group]:
    labelled = column.labelled
    values = labelled.values
    if not len(values):
        return []
    if len(values) <= MOST_BINS:
        spans = [(value, value) for value in values.tolist()]
        labels = [value_text(value, column.kind) for value in values]
    else:
        whole = bool((values == values.round()).all())
        spans = list(pairwise(_edges(labelled, whole)))
        labels = [_span_text(low, high, column, whole) for low, high in spans]
    cuts = np.array([low for low, _ in spans[1:]])
    sums = np.bincount(cuts.searchsorted(values, "right"), values * labelled.counts, len(spans))
    groups = _groups(column, labels, lambda side: side.between(cuts))
    return [
        replace(group, low=low, high=high, mean=total / group.rows if group.rows else None)
        for group, (low, high), total in zip(groups, spans, sums.tolist(), strict=True)
    ]


def _edges(labelled: Tally, whole: bool) -> list[float]:
    """Round, equal steps over the bulk of the rows, and one wider bin for each tail beyond."""
    least, most = labelled.values[[0, -1]].tolist()
    low, high = labelled.quantiles(_BULK).tolist()
    if low == high:
        low, high = least, most
    rough = max((high - low) / (MOST_BINS - 3), 1.0 if whole else math.ulp(high) * 1e3)
    power = math.floor(math.log10(rough))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= rough)

    def edge(steps: int) -> float:
        return round(steps * step, -power)

    first, last = math.floor(low / step), math.floor(high / step) + 1
    edges = [edge(steps) for steps in range(first, last + 1)]
    if least < edges[0]:
        edges.insert(0, edge(math.floor(least / step)))
    if most >= edges[-1]:
        edges.append(edge(max(math.floor(most / step), last) + 1))
    return edges


def _span_text(low: float, high: float, column: ColumnTallies, whole: bool) -> str:
    if not whole:
        return f"{value_text(low, column.kind)} to <{value_text(high, column.kind)}"
    ends = np.unique(np.clip([low, high - 1], *column.labelled.values[[0, -1]]))
    return " to ".join(value_text(end, column.kind) for end in ends.tolist())
