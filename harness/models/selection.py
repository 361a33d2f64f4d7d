"""Transformers that keep some of a numeric table's columns."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from harness.metrics import Floats
from harness.models import columns, frames
from harness.models.collinearity import correlations, redundant_columns
from harness.models.forward import select_forward
from harness.models.labels import encode_labels
from harness.models.matrices import Matrix
from harness.models.preprocessor import Preprocessor
from harness.models.summary import INTERCEPT

# Taking a column out of the inverse loses about as many digits as its VIF has.
_LARGEST_SAFE_VIF = 1e4


class _Selector(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    selected_: list[str]

    def _read(self, X: Any) -> Matrix:
        if not isinstance(X, pd.DataFrame):
            return validate_data(self, X, accept_sparse="csc", dtype=np.float64)
        frame = frames.as_frame(self, X, fitting=True)
        for name in frame.columns:
            column = frame[name]
            if columns.is_counts(column):
                continue
            text = columns.is_text(column)
            if text or not np.isfinite(columns.numbers(column)).all():
                raise ValueError(
                    f'{type(self).__name__} needs numbers in every row, but "{name}" holds '
                    f"{'text' if text else 'missing or infinite values'}. Put Preprocessor() "
                    "before it in the pipeline."
                )
        return Preprocessor(scale=False).fit(frame).to_matrix(frame)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame):
            frame = frames.as_frame(self, X, fitting=False)
            return frame[[columns.column_of(frame, name).name for name in self.selected_]]
        array = check_array(X, accept_sparse="csc")
        validate_data(self, X, reset=False, skip_check_array=True)
        return array[:, self._positions()]

    def _positions(self) -> list[int]:
        position = {name: at for at, name in enumerate(frames.input_names(self))}
        return [position[name] for name in self.selected_]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        names = frames.input_names(self) if input_features is None else input_features
        return np.asarray(names, dtype=object)[self._positions()]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class DropCollinear(_Selector):
    """Drops the column with the highest VIF, again and again, until none is above `threshold`.

    Columns named in `keep` always stay. Once fitted, `dropped_` holds each dropped column's VIF
    when it went (NaN for a constant), and `vif_` those of the columns that are left.
    """

    def __init__(self, threshold: float = 10.0, keep: Sequence[str] | str = ()) -> None:
        self.threshold = threshold
        self.keep = keep

    def fit(self, X: Any, y: Any = None) -> Self:
        if not self.threshold >= 1:
            raise ValueError(f"threshold is {self.threshold}, but no VIF is below 1.")
        correlation = correlations(self._read(X))
        names = frames.input_names(self)
        typed = [self.keep] if isinstance(self.keep, str) else self.keep
        protected = np.isin(names, [name for one in typed for name in _columns_named(one, names)])

        # Of columns that repeat each other exactly, the first stays: put the protected first.
        order = np.argsort(~protected, kind="stable")
        repeats = redundant_columns(correlation[np.ix_(order, order)])
        gone = {int(order[at]): np.inf if made_of else np.nan for at, made_of in repeats.items()}
        left = np.array([at for at in range(len(names)) if at not in gone], dtype=np.intp)
        inverse: Matrix = np.linalg.inv(correlation[np.ix_(left, left)])
        while len(left):
            factors = np.where(protected[left], 0, np.diag(inverse))
            # Two columns may share a VIF but for rounding: then the later one goes.
            worst = np.flatnonzero(factors >= factors.max() * (1 - 1e-9))[-1]
            if factors[worst] <= self.threshold * (1 + 1e-9):
                break
            gone[int(left[worst])] = float(factors[worst])
            left = np.delete(left, worst)
            if factors[worst] > _LARGEST_SAFE_VIF:
                inverse = np.linalg.inv(correlation[np.ix_(left, left)])
            else:
                inverse = _without(inverse, int(worst))

        self.dropped_ = {names[at]: factor for at, factor in gone.items() if not protected[at]}
        self.selected_ = [name for name in names if name not in self.dropped_]
        final = gone | dict(zip(left.tolist(), np.diag(inverse).tolist(), strict=True))
        self.vif_ = {names[at]: final[at] for at in self._positions()}
        return self


def _columns_named(typed: str, names: list[str]) -> list[str]:
    """That column, or the ones that Preprocessor made of its levels."""
    levels = [name for name in names if name.startswith(f"{typed}_")]
    return levels if levels and typed not in names else [columns.require_name(typed, names)]


def _without(inverse: Floats, column: int) -> Floats:
    """The inverse of a matrix less one row and column, from the inverse of the whole."""
    edge = np.delete(inverse[column], column)
    rest = np.delete(np.delete(inverse, column, axis=0), column, axis=1)
    rest -= np.outer(edge, edge / inverse[column, column])
    return rest


class ForwardSelect(_Selector):
    """Adds the column that most lowers a logistic model's AIC, while it gains over `min_gain`.

    Once fitted, `selected_` lists the columns in the order chosen, and `path_` is a frame of
    each step's column, AIC and gain.
    """

    def __init__(self, min_gain: float = 0.0, max_columns: int | None = None) -> None:
        self.min_gain = min_gain
        self.max_columns = max_columns

    def fit(self, X: Any, y: Any) -> Self:
        if not self.min_gain >= 0:
            raise ValueError(f"min_gain is {self.min_gain}, and must be 0 or more.")
        if self.max_columns is not None and self.max_columns < 1:
            raise ValueError(f"max_columns is {self.max_columns}, and must be 1 or more.")
        matrix = self._read(X)
        labels = encode_labels(y, matrix.shape[0])[1]
        chosen, aics = select_forward(matrix, labels, self.min_gain, self.max_columns)
        names = frames.input_names(self)
        self.selected_ = [names[at] for at in chosen]
        gains = [np.nan, *-np.diff(aics)]
        self.path_ = pd.DataFrame(
            {"column": [INTERCEPT, *self.selected_], "aic": aics, "gain": gains}
        )
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
