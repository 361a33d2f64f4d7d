"""How a table's column is found by name, and read as numbers or as levels."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.errors import did_you_mean
from harness.metrics import Floats

type Column = pd.Series[Any]

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


def column_of(frame: pd.DataFrame, name: str) -> Column:
    return frame[require_name(name, frame.columns)]


def find_name(typed: str, names: Collection[str]) -> str | None:
    """The column of this name, or the one that R would call so: No.show for No-show."""
    if typed in names:
        return typed
    alike = [name for name in names if _name_in_r(name) == typed]
    return alike[0] if len(alike) == 1 else None


def require_name(typed: str, names: Collection[str]) -> str:
    if (name := find_name(typed, names)) is None:
        raise ValueError(f'The table has no column "{typed}".{did_you_mean(typed, list(names))}')
    return name


def _name_in_r(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def is_boolean(column: Column) -> bool:
    return column.dtype.kind != "f" and pd.api.types.infer_dtype(column) == "boolean"


def is_date(column: Column) -> bool:
    return column.dtype.kind == "M"


def is_counts(column: Column) -> bool:
    """Whether the column is sparse, with zero for what it does not store."""
    return isinstance(column.dtype, pd.SparseDtype) and bool(column.dtype.fill_value == 0)


def stored_counts(column: Column) -> tuple[NDArray[np.int32], Floats]:
    """The rows that a sparse column stores, and their values."""
    array: Any = column.array
    return array.sp_index.to_int_index().indices, np.asarray(array.sp_values, dtype=np.float64)


def is_text(column: Column) -> bool:
    if column.dtype.kind in "biufmM":
        return False
    return column.dtype != object or pd.api.types.infer_dtype(column) not in _NUMERIC_OBJECTS


def numbers(column: Column) -> Floats:
    """NaN where missing. Dates count days since 1970, and durations count days."""
    if column.dtype.kind in "mM":
        times: Any = (pd.DatetimeIndex if is_date(column) else pd.TimedeltaIndex)(column.array)
        if is_date(column):
            times = times - pd.Timestamp(0, unit="s", tz="UTC" if times.tz else None)
        return np.asarray(times.total_seconds(), dtype=np.float64) / 86_400
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except TypeError, ValueError:
        raise ValueError(
            f'"{column.name}" holds text, such as "{column.dropna().iloc[0]}", where numbers are '
            "needed."
        ) from None


def level_codes(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the column's levels, or -1 where missing; and the levels.

    They are in R's order: numbers by value, text by the alphabet whatever its case or accents,
    and a categorical column's as declared.
    """
    codes, values = _factorize(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        keys: list[Any] = column.cat.categories.get_indexer(pd.Index(values)).tolist()
    elif is_text(column):
        keys = [_alphabetical(str(value)) for value in values]
    else:
        keys = values
    names = [level_name(value) for value in values]
    levels = list(dict.fromkeys(names[at] for at in sorted(range(len(keys)), key=keys.__getitem__)))
    return recode(codes, names, levels), levels


def codes_among(
    column: Column, levels: Sequence[str], *, unknown: int, missing: int
) -> NDArray[np.intp]:
    """Each row's position among levels that were learned before."""
    codes, values = _factorize(column)
    return recode(codes, list(map(level_name, values)), levels, unknown=unknown, missing=missing)


def _factorize(column: Column) -> tuple[NDArray[np.intp], list[Any]]:
    codes, found = column.array.factorize()
    return codes, found.tolist()


def level_name(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def recode(
    codes: NDArray[np.intp],
    found: Sequence[str],
    levels: Sequence[str],
    *,
    unknown: int = -1,
    missing: int = -1,
) -> NDArray[np.intp]:
    """Turns positions in `found` into positions in `levels`."""
    position = {level: at for at, level in enumerate(levels)}
    return np.array([*(position.get(name, unknown) for name in found), missing], np.intp)[codes]


def _alphabetical(text: str) -> tuple[str, str]:
    if text.isascii():
        return text.lower(), text.swapcase()
    letters = unicodedata.normalize("NFD", text)
    return "".join(c for c in letters if not unicodedata.combining(c)).lower(), letters.swapcase()
