"""A column of text as one 0/1 column per level. It needs no scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from harness.models import columns
from harness.models.columns import Column

MISSING, OTHER = "Missing", "Other"
MAX_LEVELS = 100

# XGBoost and LightGBM refuse these characters in a column's name.
_SAFE_NAME = str.maketrans(
    {"<": "lt", "[": "(", "]": ")", "{": "(", "}": ")", ":": ".", ",": ";", '"': "'"}
)


@dataclass(frozen=True)
class Indicators:
    name: str
    levels: list[str]
    pooled: bool

    @classmethod
    def learn(cls, name: str, column: Column, max_levels: int = MAX_LEVELS) -> Self:
        codes, levels = columns.level_codes(column)
        if pooled := len(levels) > max_levels:
            counts = np.bincount(codes[codes >= 0])
            commonest = np.argsort(-counts, kind="stable")[: max_levels - 1]
            levels = [*(levels[at] for at in sorted(commonest) if counts[at] > 1), OTHER]
        if (codes < 0).any():
            levels.append(MISSING)
        return cls(name, list(dict.fromkeys(levels)), pooled)

    @property
    def outputs(self) -> list[str]:
        return [f"{self.name}_{level.translate(_SAFE_NAME)}" for level in self.levels[1:]]

    def encode(self, column: Column) -> Iterator[Any]:
        if len(self.levels) == 1:
            return
        unknown = self.levels.index(OTHER) if self.pooled else 0
        missing = self.levels.index(MISSING) if MISSING in self.levels else unknown
        codes = columns.codes_among(column, self.levels, unknown=unknown, missing=missing)
        for level in range(1, len(self.levels)):
            yield codes == level
