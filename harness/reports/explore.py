"""An exploration for a terminal."""

from itertools import combinations

from harness.analysis.exploration import (
    ColumnDetail,
    ColumnSummary,
    Comparison,
    Correlations,
    Exploration,
    Kind,
    value_text,
)
from harness.phrases import counted
from harness.reports.layout import fits, paragraph, table

_MOST_CLASSES = 30
_MOST_COLUMNS = 100
_MOST_LISTED = 10
_BAR = 24


def exploration_text(found: Exploration) -> str:
    detailed = {detail.name for detail in found.details}
    wide = len(found.columns) > _MOST_COLUMNS
    shown = [one for one in found.columns if one.name in detailed or not wide]
    shown.sort(key=lambda one: -one.strength)
    blocks = [
        _classes(found),
        _columns(shown),
        _missing_elsewhere([one for one in found.columns if wide and one.name not in detailed]),
        _by_class(shown),
        _correlations(found.correlations),
        *map(_detail, found.details),
        *(_comparison(comparison, found) for comparison in found.comparisons),
        "\n".join(map(paragraph, found.notes)),
    ]
    return "\n\n".join(filter(None, blocks))


def _block(heading: str, body: str, *help_lines: str) -> str:
    return "\n".join([paragraph(heading), body, *(paragraph(line, "  ") for line in help_lines)])


def _share(share: float | None) -> str:
    return "" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def _mean(value: float | None, kind: Kind) -> str:
    if value is None:
        return ""
    return value_text(round(value), kind) if kind == "date" else _number(value)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def _classes(found: Exploration) -> str:
    rows: list[list[object]] = [
        [one.name, "positive" if one.positive else "negative", one.rows, _share(one.share)]
        for one in found.classes[:_MOST_CLASSES]
    ]
    if rest := found.classes[_MOST_CLASSES:]:
        size = sum(one.rows for one in rest)
        rows.append([f"({len(rest):,} more)", "", size, _share(size / found.rows)])
    summary = (
        f"{counted(found.rows, 'labelled training row')} and "
        f"{counted(len(found.columns), 'column')}. {found.positives:,} rows "
        f"({_share(found.positives / found.rows)}) are positive: {found.positive_name}."
    )
    body = table(rows, [found.target, "Class", "Rows", "Share"])
    return f"{paragraph(found.title)}\n{paragraph(summary)}\n\n{body}"


def _columns(shown: list[ColumnSummary]) -> str:
    rows = [
        [
            *(one.name, one.kind, _share(one.missing_share), one.distinct, one.strength),
            "inf" if one.collinear else one.vif,
        ]
        for one in shown
    ]
    return _block(
        "Columns",
        table(rows, ["Column", "Kind", "Missing", "Distinct", "Strength", "VIF"], floats=".2f"),
        "Strength: how much the column alone tells about the class, from 0 (nothing) to 1 (all).",
        "VIF: above 10, the other numbers all but repeat this one; at inf they repeat it exactly.",
    )


def _missing_elsewhere(others: list[ColumnSummary]) -> str:
    gappy = sorted((one for one in others if one.missing), key=lambda one: -one.missing)
    rows = [[one.name, _share(one.missing_share)] for one in gappy[:_MOST_LISTED]]
    heading = f"Missing values in {counted(len(gappy), 'other column')}, most first"
    return _block(heading, table(rows, ["Column", "Missing"])) if rows else ""


def _by_class(shown: list[ColumnSummary]) -> str:
    rows = [
        [
            one.name,
            *(_mean(one.negative.mean, one.kind), _number(one.negative.sd)),
            *(_mean(one.positive.mean, one.kind), _number(one.positive.sd)),
        ]
        for one in shown
        if one.kind != "category"
    ]
    headers = ["Column", "Negative mean", "SD", "Positive mean", "SD"]
    unit = ["A date's SD is in days."] if any(one.kind == "date" for one in shown) else []
    heading = "Mean and standard deviation by class"
    return _block(heading, table(rows, headers), *unit) if rows else ""


def _correlations(correlations: Correlations) -> str:
    names, values = correlations.names, correlations.values
    if len(names) < 2:
        return ""
    rows = [
        [f"{at + 1}. {names[at]}", *("" if r is None else f"{r:z.2f}" for r in values[at][:at])]
        for at in range(len(names))
    ]
    headers = ["Column", *map(str, range(1, len(names)))]
    if fits(padded := [row + [""] * (len(names) - len(row)) for row in rows], headers):
        return _block("Correlations", table(padded, headers))
    pairs = [(names[a], names[b], values[a][b]) for a, b in combinations(range(len(names)), 2)]
    pairs.sort(key=lambda pair: -abs(pair[2] or 0))
    body = table(pairs[: 2 * _MOST_LISTED], ["Column", "With", "Correlation"], floats="z.2f")
    return _block(f"The strongest correlations among {len(names) - 1} numbers and the target", body)


def _detail(detail: ColumnDetail) -> str:
    groups = [*detail.groups, *([detail.missing] if detail.missing else [])]
    tallest = max(group.rows for group in groups)
    rows = [
        [
            *(group.label, group.negatives, group.positives, _share(group.positive_rate)),
            "#" * -(-_BAR * group.rows // tallest),
        ]
        for group in groups
    ]
    body = table(rows, [detail.name, "Negative", "Positive", "Positive rate", "Rows"])
    if not detail.curve:
        return body
    intercept, slope = detail.curve.intercept, detail.curve.slope
    unit = " (in days since 1970)" if detail.kind == "date" else ""
    term = f"{'-' if slope < 0 else '+'} {abs(slope):.5g} * {detail.name}{unit}"
    return f"{body}\n{paragraph(f'Logistic curve: log-odds = {intercept:.5g} {term}')}"


def _comparison(comparison: Comparison, found: Exploration) -> str:
    name = comparison.name
    widest = sorted(found.columns, key=lambda one: -one.shifts[name].gap)[:_MOST_LISTED]
    rows = [
        [
            *(one.name, f"{_share(shift.gap)}{'*' if shift.clear else ' '}"),
            *(_mean(one.overall.mean, one.kind), _mean(shift.mean, one.kind)),
            *(_share(one.missing_share), _share(shift.missing_share), _share(shift.unseen_share)),
        ]
        for one in widest
        for shift in [one.shifts[name]]
    ]
    headers = ["Column", "Gap ", "Mean", f"in {name}", "Missing", f"in {name}", "New levels"]
    auc = "" if comparison.auc is None else f"Adversarial AUC {comparison.auc:.3f} (0.5 is alike). "
    return _block(
        f"Labelled rows against {counted(comparison.rows, f'{name} row')}, widest gaps first",
        table(rows, headers),
        "Gap: the largest difference in the share of rows at a level, or up to a value. "
        "* is more than chance.",
        auc + comparison.verdict,
    )
