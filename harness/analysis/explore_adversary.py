"""Adversarial validation: can a model tell the labelled rows from the others?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

from harness import metrics
from harness.analysis.exploration import Comparison
from harness.analysis.explore_tallies import Rows, kind_of
from harness.metrics import Floats
from harness.models import columns
from harness.models.columns import Column

FEWEST_ROWS = 20
MOST_ROWS = 5000
MOST_COLUMNS = 50
_MOST_LEVELS = 50
_ROWS_FOR_DECILES = 100
_NOTICEABLE_AUC = 0.55
# The two halves' errors are correlated, which DeLong's standard error does not allow for.
_STANDARD_ERRORS = 4


def compare(name: str, labelled: Rows, other: Rows, seed: int) -> Comparison:
    if min(labelled.size, other.size) < FEWEST_ROWS or not labelled.columns:
        verdict = f"There are too few {name} or labelled rows for a model to compare them."
        return Comparison(name, other.size, None, False, verdict)
    random = np.random.default_rng(seed)
    ours, theirs = (random.permutation(side.size)[:MOST_ROWS] for side in (labelled, other))
    is_other = np.repeat([False, True], [len(ours), len(theirs)])
    sampled = [
        _Sampled((column, ours), (other.columns[key], theirs))
        for key, column in labelled.columns.items()
    ]
    odd = np.arange(len(is_other)) % 2 == 1
    chance = np.empty(len(is_other))
    halves = (odd, ~odd)
    for fitted, chosen in zip(halves, _most_unlike(sampled, is_other, halves), strict=True):
        chance[~fitted] = _predict_held_out(chosen, is_other, fitted, seed)
    losses = metrics.row_losses("auc", is_other, chance, 0.5)
    auc = 1 - metrics.loss("auc", is_other, chance, 0.5)
    by_chance = _STANDARD_ERRORS * losses.std(ddof=1) / np.sqrt(len(losses))
    differs = bool(auc > max(_NOTICEABLE_AUC, 0.5 + by_chance))
    verdict = (
        f"The {name} rows differ from the labelled rows, so a model may do worse on them."
        if differs
        else f"A model finds no clear difference between the {name} and the labelled rows."
    )
    return Comparison(name, other.size, auc, differs, verdict)


class _Sampled:
    """Some rows of a column on each side. They are copied when needed, never a table at once."""

    def __init__(self, *sides: tuple[Column, NDArray[np.int64]]) -> None:
        self.sides, self.kind = sides, kind_of(sides[0][0])

    def feature(self) -> Floats:
        """Numbers, or levels numbered with the rarest pooled."""
        if self.kind != "category":
            values = np.concatenate([columns.numbers(column)[rows] for column, rows in self.sides])
            values[np.isinf(values)] = np.nan
            return values
        both = pd.concat([column.take(rows) for column, rows in self.sides])
        codes = pd.factorize(both, use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        # Levels that tie are pooled alike, or their order of appearance would give the side away.
        common = counts > np.sort(np.append(counts, np.zeros(_MOST_LEVELS)))[-_MOST_LEVELS]
        return np.asarray(np.where(common, common.cumsum(), 0.0)[codes])

    def questions(self) -> NDArray[np.bool_]:
        """What a tree could ask of each row: is it at this level, up to this decile, or known?"""
        feature = self.feature()
        if self.kind == "category":
            return np.equal.outer(np.unique(feature), feature)
        # From both ends, so that the values of a small side are among them.
        some = np.sort(np.append(feature[:_ROWS_FOR_DECILES], feature[-_ROWS_FOR_DECILES:]))
        cuts = some[:: len(some) // 10]
        return np.greater_equal.outer(np.append(cuts, np.inf), feature)


def _most_unlike(
    sampled: list[_Sampled], is_other: NDArray[np.bool_], halves: Sequence[NDArray[np.bool_]]
) -> list[list[_Sampled]]:
    """Columns chosen on each half alone. Among thousands, some would else differ by luck."""
    groups = np.stack([half & side for side in (~is_other, is_other) for half in halves])
    sizes, members = groups.sum(axis=1), groups.T.astype(np.float32)
    gaps = np.empty((len(halves), len(sampled)))
    for at, column in enumerate(sampled):
        shares = column.questions().astype(np.float32).dot(members) / sizes
        gaps[:, at] = np.abs(shares[:, : len(halves)] - shares[:, len(halves) :]).max(axis=0)
    return [
        [sampled[at] for at in np.argsort(-gap, kind="stable")[:MOST_COLUMNS] if gap[at] > 0]
        for gap in gaps
    ]


def _predict_held_out(
    chosen: list[_Sampled], is_other: NDArray[np.bool_], fitted: NDArray[np.bool_], seed: int
) -> Floats:
    if not chosen:
        return np.full(np.count_nonzero(~fitted), is_other.mean())
    matrix = np.column_stack([column.feature() for column in chosen])
    model = HistGradientBoostingClassifier(
        max_iter=30,
        max_leaf_nodes=8,
        min_samples_leaf=FEWEST_ROWS // 2,
        categorical_features=[column.kind == "category" for column in chosen],
        early_stopping=False,
        random_state=seed,
    )
    model.fit(matrix[fitted], is_other[fitted])
    return np.asarray(model.predict_proba(matrix[~fitted])[:, 1])
