"""The one check of what an entry predicted."""

import numpy as np

from harness.records import Predictions


def probability_fault(values: Predictions, expected_rows: int) -> str:
    """Why these values cannot be scored, or an empty string."""
    if len(values) != expected_rows:
        return f"{len(values):,} predictions for {expected_rows:,} rows; give one for each row"
    for wrong, fault in (
        (np.isnan(values), "missing (NaN)"),
        ((values < 0) | (values > 1), "outside [0, 1]"),
    ):
        if wrong.any():
            first = int(wrong.argmax())
            return (
                f"{wrong.sum():,} of {expected_rows:,} probabilities are {fault}; "
                f"the first is {float(values[first])!r} in row {first + 1}"
            )
    return ""
