"""Whatever an estimator is given, as a frame with named columns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import validate_data

from harness.models.matrices import sparse_frame


def as_frame(estimator: Any, X: Any, *, fitting: bool) -> pd.DataFrame:
    """A frame's columns are found by name, in any order. An array's go by position."""
    if isinstance(X, pd.DataFrame):
        given = X.columns.tolist()
        names = list(map(str, given))
        frame = X if names == given else X.set_axis(names, axis="columns")
        if len(set(names)) < len(names):
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f'The table has two columns named "{repeated}". Rename one.')
        if fitting:
            if not len(frame):
                raise ValueError("The table has no rows to fit on.")
            estimator.n_features_in_ = len(names)
            estimator.feature_names_in_ = np.asarray(names, dtype=object)
        elif not hasattr(estimator, "feature_names_in_"):
            return as_frame(estimator, X.to_numpy(), fitting=False)
        return frame
    array = validate_data(
        estimator,
        X,
        reset=fitting,
        accept_sparse="csc",
        dtype=None,
        ensure_all_finite=False,
    )
    if sparse.issparse(array):
        return sparse_frame(array, input_names(estimator))
    return pd.DataFrame(array, columns=input_names(estimator)).infer_objects()


def accept_any_table(tags: Any) -> Any:
    """Tells scikit-learn what `as_frame` takes."""
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
    return tags


def input_names(estimator: Any) -> list[str]:
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{position}" for position in range(estimator.n_features_in_)]
