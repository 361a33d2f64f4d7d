"""The rows that permutation importance has an entry predict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.records import Split


@dataclass(frozen=True)
class ShuffledRows:
    """Some rows as they are, then again for each column and repeat with that column shuffled.

    Only this plan goes to the worker, since the frame may have millions of cells.
    """

    rows: NDArray[np.int64]
    """Of the validation table if there is one, and otherwise of the training rows."""
    columns: list[str]
    repeats: int
    seed: int

    def __len__(self) -> int:
        return len(self.rows) * (1 + len(self.columns) * self.repeats)

    def frame(self, split: Split) -> pd.DataFrame:
        X = (split.X_train if split.X_validation is None else split.X_validation).take(self.rows)
        random = np.random.default_rng(self.seed)
        order = np.tile(np.arange(len(X)), (len(self) // len(X), 1))
        stacked = X.take(order.ravel()).reset_index(drop=True)
        for position, name in enumerate(self.columns):
            own, first = order.copy(), 1 + position * self.repeats
            blocks = own[first : first + self.repeats]
            random.permuted(blocks, axis=1, out=blocks)
            stacked[name] = X[name].array.take(own.ravel())
        return stacked
