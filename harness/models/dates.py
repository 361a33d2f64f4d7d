"""Dates, turned into what a model can learn from."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from harness.models import columns, frames
from harness.models.columns import Column

_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


class DateFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces each date column with its weekday, and adds the days between two of them.

    `lag=("Booked", "Visit")` adds the column `lag_name`: calendar days from the first date to the
    second, whatever the time of day. Other columns pass through as they are.
    """

    def __init__(
        self,
        lag: Sequence[str] | None = None,
        weekday: bool = True,
        lag_name: str = "Lag",
        keep_dates: bool = False,
    ) -> None:
        self.lag = lag
        self.weekday = weekday
        self.lag_name = lag_name
        self.keep_dates = keep_dates

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = frames.as_frame(self, X, fitting=True)
        names = list(frame.columns)
        if self.lag is not None and (isinstance(self.lag, str) or len(self.lag) != 2):
            raise ValueError(
                f'lag is {self.lag!r}, and must name two date columns: lag=("Booked", "Visit").'
            )
        self.lag_columns_ = [columns.require_name(name, names) for name in self.lag or ()]
        self.dates_ = [n for n in names if n in self.lag_columns_ or columns.is_date(frame[n])]
        for name in self.lag_columns_:
            _calendar_dates(frame[name])
        self.kept_ = [name for name in names if self.keep_dates or name not in self.dates_]
        self.added_ = [f"{name}_weekday" for name in self.dates_ if self.weekday]
        self.added_ += [self.lag_name] if self.lag_columns_ else []
        if taken := set(self.added_) & set(self.kept_):
            raise ValueError(
                f'The table already has a column "{min(taken)}". Choose another lag_name, or set '
                "weekday=False."
            )
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = frames.as_frame(self, X, fitting=False)
        added: list[Any] = []
        for name in self.dates_ if self.weekday else ():
            days = _calendar_dates(columns.column_of(frame, name)).dt.day_of_week
            codes = days.fillna(-1).to_numpy(dtype=np.int8)
            added.append(pd.Categorical.from_codes(codes, pd.Index(_WEEKDAYS)))
        if self.lag_columns_:
            start, end = (_calendar_dates(columns.column_of(frame, n)) for n in self.lag_columns_)
            added.append(columns.numbers(end) - columns.numbers(start))
        features = pd.DataFrame(dict(zip(self.added_, added, strict=True)), index=frame.index)
        result = pd.concat([frame[self.kept_], features], axis="columns")
        return result if isinstance(X, pd.DataFrame) else result.to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.asarray([*self.kept_, *self.added_], dtype=object)

    def __sklearn_tags__(self) -> Any:
        return frames.accept_any_table(super().__sklearn_tags__())


def _calendar_dates(column: Column) -> Column:
    dates = column
    if not columns.is_date(column):
        # Only 2024-03-01 is read: 03/01/2024 could be either of two days.
        dates = pd.to_datetime(column.astype("str"), format="ISO8601", errors="coerce")
        unread = column.notna() & (dates.isna() | (not columns.is_text(column)))
        if unread.any():
            raise ValueError(
                f'"{column.name}" holds values such as "{column[unread].iloc[0]}", where dates are '
                "needed. DateFeatures goes first in a pipeline, before Preprocessor."
            )
    return dates.dt.tz_localize(None).dt.normalize()
