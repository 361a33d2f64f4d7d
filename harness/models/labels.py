"""The target, as the estimators need it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from harness.metrics import Floats


def encode_labels(y: Any, rows: int) -> tuple[NDArray[Any], Floats]:
    """The two classes in order, and 1 for each row of the second."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows:,} rows, but y has {len(y):,}.")
    if missing := int(pd.isna(y).sum()):
        raise ValueError(f"The target is missing (NaN) in {missing:,} rows. Leave those out.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise ValueError(f"The target holds only one class, {classes[0]}, and needs two.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. The target holds {len(classes)} classes."
        )
    return classes, codes.astype(np.float64)
