"""A look at the training rows. It is handed the features of other rows, and never their labels."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from harness.analysis.exploration import (
    ClassCount,
    ColumnDetail,
    ColumnSummary,
    Correlations,
    Exploration,
)
from harness.analysis.explore_adversary import compare
from harness.analysis.explore_detail import detail, logistic_curve
from harness.analysis.explore_summary import summarise
from harness.analysis.explore_tallies import Rows, tally_column
from harness.errors import InputError, did_you_mean
from harness.metrics import Floats
from harness.models import Preprocessor, columns
from harness.models.collinearity import vif
from harness.tables.names import find_column

MOST_FITTED_ROWS = 200_000
MOST_CORRELATED = 30
MOST_VIF_COLUMNS = 500
_MOST_DENSE_CELLS = 20_000_000


@dataclass(frozen=True)
class Labelled:
    """The training rows."""

    X: pd.DataFrame
    positive: NDArray[np.bool_]
    classes: ExtensionArray
    """Each row's label as the table spells it."""
    target: str
    positive_name: str
    negative_name: str


def explore(
    labelled: Labelled,
    others: Mapping[str, pd.DataFrame],
    *,
    title: str,
    seed: int,
    top: int,
    wanted: Sequence[str] = (),
) -> Exploration:
    """Summarises every column, and details those `wanted`, or else the `top` strongest."""
    X, positive = labelled.X, labelled.positive
    own = Rows.of(X)
    beside = {name: Rows.of(rows) for name, rows in others.items() if len(rows)}
    chosen = list(dict.fromkeys(_require_column(name, list(X.columns)) for name in wanted))

    summaries, details = _tally_each(own, positive, beside, chosen, top)
    by_strength = sorted(summaries, key=lambda summary: -summary.strength)
    chosen = chosen or [summary.name for summary in by_strength[:top]]
    notes = []
    if not wanted and len(chosen) < len(summaries):
        notes.append(
            f"Details are for the {len(chosen):,} strongest of {len(summaries):,} columns. "
            "Choose others with --top or --column."
        )
    rows = _sample(len(X), MOST_FITTED_ROWS, seed)
    if len(rows) < len(X):
        notes.append(f"Correlations and logistic curves use {len(rows):,} rows, drawn at random.")
    numeric = [one.name for one in by_strength if one.kind != "category"]
    correlated = sorted(numeric, key=lambda name: name not in chosen)[:MOST_CORRELATED]

    sampled = {
        name: columns.numbers(X[name])[rows]
        for name in numeric
        if name in chosen or name in correlated
    }
    for name in sampled.keys() & chosen:
        details[name] = replace(details[name], curve=logistic_curve(sampled[name], positive[rows]))
    factors = _inflation_factors(X, by_strength, seed, notes)
    return Exploration(
        title=title,
        target=labelled.target,
        positive_name=labelled.positive_name,
        negative_name=labelled.negative_name,
        rows=len(X),
        positives=int(positive.sum()),
        classes=_classes(labelled),
        columns=tuple(_with_vif(one, factors.get(one.name)) for one in summaries),
        details=tuple(details[name] for name in chosen),
        correlations=_correlations(
            {name: sampled[name] for name in correlated}
            | {labelled.target: positive[rows].astype(np.float64)}
        ),
        comparisons=tuple(compare(name, own, other, seed) for name, other in beside.items()),
        notes=tuple(notes),
    )


def _tally_each(
    own: Rows, positive: NDArray[np.bool_], others: Mapping[str, Rows], chosen: list[str], top: int
) -> tuple[list[ColumnSummary], dict[str, ColumnDetail]]:
    """Tallies are too large to keep, so each column among the strongest so far is detailed."""
    summaries, details = [], {}
    strongest = [-1.0] * top
    for name, column in own.columns.items():
        beside = {side: rows.columns[name] for side, rows in others.items()}
        tallies = tally_column(column, positive, beside)
        summaries.append(summary := summarise(tallies, len(own.columns)))
        weakest = heapq.heappushpop(strongest, summary.strength)
        if summary.name in chosen if chosen else summary.strength > weakest:
            details[summary.name] = detail(tallies)
    return summaries, details


def _require_column(typed: str, names: list[str]) -> str:
    if (name := find_column(names, typed)) is None:
        raise InputError(
            f'--column: models get no column "{typed}".{did_you_mean(typed, names)}\n'
            "The target, the id and dropped columns are not explored. "
            "`harness explore --json` lists the others."
        )
    return name


def _sample(rows: int, most: int, seed: int) -> NDArray[np.int64]:
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def _classes(labelled: Labelled) -> tuple[ClassCount, ...]:
    counts = pd.Series(labelled.positive).groupby(pd.Series(labelled.classes)).agg(["size", "any"])
    counts = counts.sort_values("size", ascending=False, kind="stable")
    return tuple(
        ClassCount(str(name), int(rows), int(rows) / len(labelled.X), bool(positive))
        for name, rows, positive in counts.itertuples()
    )


def _correlations(numbers: dict[str, Floats]) -> Correlations:
    matrix = pd.DataFrame(numbers).corr().to_numpy()
    values = tuple(tuple(None if np.isnan(r) else r for r in row) for row in matrix.tolist())
    return Correlations(tuple(numbers), values)


def _inflation_factors(
    X: pd.DataFrame, by_strength: list[ColumnSummary], seed: int, notes: list[str]
) -> dict[str, float]:
    """Each number's VIF on the other numbers. What limited that is added to `notes`."""
    varying = [one.name for one in by_strength if one.kind != "category" and one.distinct > 1]
    # With nearly as many columns as rows, any column can be made from the others.
    names = varying[: min(MOST_VIF_COLUMNS, len(X) // 2)]
    if not names:
        return {}
    if len(names) < len(varying):
        notes.append(f"VIF is among the {len(names):,} strongest of {len(varying):,} numbers.")
    numbers = X[names]
    dense = sum(not columns.is_counts(column) for _, column in numbers.items())
    rows = _sample(len(X), _MOST_DENSE_CELLS // max(dense, 1), seed)
    if len(rows) < len(X):
        notes.append(f"VIF uses {len(rows):,} rows, drawn at random.")
        numbers = numbers.take(rows)
    filled = Preprocessor(sparse=dense < len(names) / 2).fit(numbers).to_matrix(numbers)
    return dict(zip(names, vif(filled).tolist(), strict=True))


def _with_vif(summary: ColumnSummary, factor: float | None) -> ColumnSummary:
    if factor is None:
        return summary
    return replace(summary, vif=factor if np.isfinite(factor) else None, collinear=factor == np.inf)
