"""Permutation importance. The entry only predicts shuffled rows, and the scoring is done here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness import metrics
from harness.analysis.explanation import Importance
from harness.metrics import Floats
from harness.models import columns
from harness.sample import Sample
from harness.worker.shuffled_rows import ShuffledRows

MOST_COLUMNS = 50
MOST_ROWS = 5000

_MOST_REPEATS = 5
_MOST_CELLS = 20_000_000
_FEWEST_ROWS = 50


@dataclass(frozen=True)
class ShufflePlan:
    columns: list[str]
    rows: int
    """At most this many of each part of the held-out rows."""
    repeats: int

    def shuffled(self, held_out: NDArray[np.int64], seed: int) -> ShuffledRows:
        sample = np.sort(np.random.default_rng(seed).permutation(held_out)[: self.rows])
        return ShuffledRows(sample, self.columns, self.repeats, seed)

    def increases(self, y: NDArray[np.int64], predictions: Floats) -> Floats:
        """By column and row, the rise in log-loss, from the predictions for `shuffled`."""
        labels = np.tile(y, len(predictions) // len(y))
        losses = metrics.row_losses("log_loss", labels, predictions, 0.5).reshape(-1, len(y))
        rises = (losses[1:] - losses[0]).reshape(len(self.columns), self.repeats, len(y))
        return np.asarray(rises.mean(axis=1))

    def importances(
        self, parts: Sequence[Floats], groups: NDArray[np.int64] | None = None
    ) -> tuple[Importance, ...]:
        # A forest's sums differ in their last digits from one row to the next.
        rises = np.hstack(parts).round(12)
        errors = map(Sample(rises.shape[1], groups).standard_error, rises)
        found = map(Importance, self.columns, rises.mean(axis=1).tolist(), errors, strict=True)
        return tuple(sorted(found, key=lambda importance: -importance.increase))


def plan_shuffles(X: pd.DataFrame, y: NDArray[np.int64], held_out: Sequence[int]) -> ShufflePlan:
    """`held_out` is the number of rows in each part that is held out."""
    names = list(X.columns)
    if len(names) > MOST_COLUMNS:
        centred = y - y.mean()
        weakness = [-_association(column, centred) for _, column in X.items()]
        strongest = np.argsort(weakness, kind="stable")
        names = [names[at] for at in sorted(strongest[:MOST_COLUMNS])]
    # A sparse column holds little, but the model may fill it in.
    width = sum(0.25 if isinstance(kind, pd.SparseDtype) else 1 for kind in X.dtypes)
    affordable = max(int(_MOST_CELLS / (width * (len(names) + 1) + 1)), _FEWEST_ROWS)
    budget = min(MOST_ROWS // len(held_out) + 1, affordable)
    repeats = min(max(budget // max(held_out), 1), _MOST_REPEATS)
    return ShufflePlan(names, budget, repeats)


def _association(column: columns.Column, centred: Floats) -> float:
    """The share of the centred target's variance that the column explains alone, beyond chance."""
    if columns.is_text(column):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        explained, used = (np.bincount(codes, centred) ** 2 / sizes).sum(), len(sizes) - 1
    else:
        values = columns.numbers(column)
        known = np.isfinite(values)
        values = np.where(known, values - values[known].sum() / (known.sum() or 1), 0)
        # Not @, whose threads would take the cores from the sandbox.
        explained, used = (values * centred).sum() ** 2 / (np.square(values).sum() or 1), 1
    return float(explained / np.square(centred).sum() - used / len(centred))
