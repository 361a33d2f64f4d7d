"""The page of `harness explore`."""

from collections.abc import Iterable
from heapq import nlargest

from harness.analysis.exploration import (
    ColumnDetail,
    ColumnSummary,
    Exploration,
    Kind,
    value_text,
)
from harness.reports.pages.frame import assets, render
from harness.reports.pages.numbers import compact, significant

MOST_BARS = 20
"""Classes or columns in one bar chart. The table lists every column."""
OPEN_DETAILS = 6
"""Columns whose charts are drawn at once. The others are drawn when they are opened."""


def explore_pages(found: Exploration) -> dict[str, bytes]:
    columns = found.columns
    page = render(
        "explore.html",
        title=f"The data: {found.title}",
        found=found,
        summaries={column.name: column for column in columns},
        anchors={detail.name: f"column-{at}" for at, detail in enumerate(found.details)},
        open_details=OPEN_DETAILS,
        mean_text=_mean_text,
        data={
            "target": found.target,
            "positive": found.positive_name,
            "negative": found.negative_name,
            "share": found.positives / found.rows,
            "classes": compact(found.classes[:MOST_BARS]),
            "strongest": _bars((column.name, column.strength) for column in columns),
            "missing": _bars((one.name, one.missing_share) for one in columns if one.missing),
            "correlations": compact(found.correlations, 4),
            "details": [_detail(detail) for detail in found.details],
            "comparisons": [_comparison(one.name, found) for one in found.comparisons],
        },
    )
    return {"index.html": page} | assets("explore.js", "columns.js")


def _bars(values: Iterable[tuple[str, float]]) -> object:
    largest = nlargest(MOST_BARS, values, key=lambda pair: pair[1])
    return compact([{"name": name, "value": value} for name, value in largest])


def _detail(detail: ColumnDetail) -> dict[str, object]:
    lows = [group.low for group in detail.groups if group.low is not None]
    return {
        "name": detail.name,
        "kind": detail.kind,
        # In full: far from zero, as dates are, the intercept all but cancels the slope's term.
        **{name: compact(getattr(detail, name), 17) for name in ("groups", "missing", "curve")},
        "lows": [value_text(low, detail.kind) for low in lows],
    }


def _comparison(name: str, found: Exploration) -> dict[str, object]:
    def gap(column: ColumnSummary) -> float:
        return column.shifts[name].gap

    places = {detail.name: at for at, detail in enumerate(found.details)}
    by_gap = sorted(found.columns, key=gap, reverse=True)
    return {
        "name": name,
        "gaps": [
            {"name": column.name, "value": compact(gap(column)), "clear": column.shifts[name].clear}
            for column in by_gap[:MOST_BARS]
        ],
        "details": [places[column.name] for column in by_gap if column.name in places],
    }


def _mean_text(value: float | None, kind: Kind) -> str:
    if kind == "date" and value is not None:
        return value_text(round(value), kind)
    return significant(value)
