"""Any table, turned into numbers that any model accepts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from harness.metrics import Floats
from harness.models import columns, frames, matrices
from harness.models.columns import Column
from harness.models.indicators import MAX_LEVELS, Indicators
from harness.models.matrices import Matrix

# Many models take only dense input, so the output is sparse only where dense would be too large.
_DENSE_CELLS_FROM_COUNTS = 10_000_000
_DENSE_CELLS_FROM_TEXT = 150_000_000


@dataclass(frozen=True)
class _Number:
    name: str
    median: float
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def learn(cls, name: str, column: Column, scale: bool) -> Self:
        if columns.is_counts(column):
            # Centring would fill in the zeros.
            stored = _stored(column)[1]
            mean = float(stored.sum()) / len(column)
            spread = ((stored - mean) ** 2).sum() + (len(column) - len(stored)) * mean**2
            varies = np.ptp(stored) > 0 if len(stored) == len(column) else stored.any()
            return cls(name, 0.0, 0.0, np.sqrt(spread / len(column)) if scale and varies else 1.0)
        values = columns.numbers(column)
        known = np.isfinite(values)
        complete = known.all()
        median = _median(values if complete else values[known])
        if not scale or columns.is_boolean(column):
            return cls(name, median)
        values = np.ascontiguousarray(values) if complete else np.where(known, values, median)
        if (values == median).all():
            return cls(name, median, centre=median)
        mean = float(values.sum()) / len(values)
        squares = values - mean
        squares *= squares
        return cls(name, median, mean, math.sqrt(squares.sum() / len(values)) or 1.0)

    @property
    def outputs(self) -> list[str]:
        return [self.name]

    def encode(self, column: Column) -> Iterator[Any]:
        if columns.is_counts(column) and not self.centre:
            positions, stored = _stored(column)
            yield matrices.sparse_column(len(column), positions, stored / self.spread)
        else:
            values = columns.numbers(column)
            standard = values - self.centre
            standard[~np.isfinite(values)] = self.median - self.centre
            standard /= self.spread
            yield standard


def _median(values: Floats) -> float:
    """Several times as fast as np.median, whose partition at several places is not vectorised."""
    if not len(values):
        return 0.0
    middle = len(values) // 2
    parted = np.partition(values, middle)
    upper = float(parted[middle])
    return upper if len(values) % 2 else (float(parted[:middle].max()) + upper) / 2


def _stored(column: Column) -> tuple[NDArray[np.int32], Floats]:
    positions, values = columns.stored_counts(column)
    return positions, np.where(np.isfinite(values), values, 0.0)


class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fills, encodes and standardises a table, using only what it learned from the training rows.

    Numbers and dates get the training median where missing, and are standardised if `scale`.
    Booleans become 0/1. Text becomes one 0/1 column per level but the first, with a level
    "Missing"; beyond `max_levels`, the rarer levels are pooled as "Other". With
    `sparse="auto"` the output is sparse where a dense table would be too large.
    """

    def __init__(
        self,
        scale: bool = True,
        max_levels: int = MAX_LEVELS,
        sparse: bool | Literal["auto"] = "auto",
    ) -> None:
        self.scale = scale
        self.max_levels = max_levels
        self.sparse = sparse

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.max_levels < 2:
            raise ValueError(f"max_levels is {self.max_levels}, and must be 2 or more.")
        if self.sparse not in (True, False, "auto"):
            raise ValueError(f'sparse is {self.sparse!r}, and must be True, False or "auto".')
        frame = frames.as_frame(self, X, fitting=True)
        self.encoders_: list[_Number | Indicators] = []
        counts = plain = 0
        for name, (_, column) in zip(frames.input_names(self), frame.items(), strict=True):
            if columns.is_text(column):
                self.encoders_.append(Indicators.learn(name, column, self.max_levels))
            else:
                self.encoders_.append(_Number.learn(name, column, self.scale))
                counts += columns.is_counts(column)
                plain += not columns.is_counts(column)
        self.names_ = _distinct_names(self.encoders_)
        width = len(self.names_)
        limit = _DENSE_CELLS_FROM_COUNTS if counts else _DENSE_CELLS_FROM_TEXT
        too_large = len(frame) * width > limit and plain < width / 2
        self.sparse_output_ = too_large if self.sparse == "auto" else bool(self.sparse)
        return self

    def transform(self, X: Any) -> Any:
        matrix = self.to_matrix(X)
        if not isinstance(X, pd.DataFrame):
            return matrix
        if sparse.issparse(matrix):
            # scikit-learn keeps a frame sparse only if every one of its columns is.
            return matrices.sparse_frame(matrix, self.names_, X.index)
        return pd.DataFrame(matrix, index=X.index, columns=self.names_, copy=False)

    def to_matrix(self, X: Any) -> Matrix:
        """What `transform` gives, without the names."""
        check_is_fitted(self)
        frame = frames.as_frame(self, X, fitting=False)
        # Walking the columns costs half as much as looking each one up.
        given = {str(name): column for name, column in frame.items()}
        encoded = (
            output
            for encoder in self.encoders_
            for output in encoder.encode(given[columns.require_name(encoder.name, given)])
        )
        return matrices.stack(
            encoded, (len(frame), len(self.names_)), as_sparse=self.sparse_output_
        )

    def standardisation(self) -> dict[str, tuple[float, float]]:
        """For each number that is rescaled, what is subtracted and what it is then divided by."""
        numbers = (one for one in self.encoders_ if isinstance(one, _Number))
        return {n.name: (n.centre, n.spread) for n in numbers if n.centre or n.spread != 1}

    def reference_levels(self) -> dict[str, str]:
        """For each column of text, the level that has no column of its own."""
        texts = (one for one in self.encoders_ if isinstance(one, Indicators))
        return {text.name: text.levels[0] for text in texts if text.outputs}

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.asarray(self.names_, dtype=object)

    def __sklearn_tags__(self) -> Any:
        return frames.accept_any_table(super().__sklearn_tags__())


def _distinct_names(encoders: list[_Number | Indicators]) -> list[str]:
    """A number keeps its name. A level whose name is taken gets a trailing underscore."""
    taken = {encoder.name for encoder in encoders if isinstance(encoder, _Number)}
    names = []
    for encoder in encoders:
        for name in encoder.outputs:
            while isinstance(encoder, Indicators) and name in taken:
                name += "_"
            taken.add(name)
            names.append(name)
    return names
