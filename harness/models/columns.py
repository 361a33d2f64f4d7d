"""How the estimators read a table's columns, and gather columns into a matrix."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.validation import validate_data

from harness.errors import did_you_mean

Floats: TypeAlias = NDArray[np.float64]
Column: TypeAlias = "pd.Series[Any]"
Matrix: TypeAlias = Any
"""A two-dimensional float array, dense or scipy's sparse."""

_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


def as_frame(estimator: Any, X: Any, *, fitting: bool) -> pd.DataFrame:
    """A frame's columns are found by name, in any order. An array's go by position."""
    if isinstance(X, pd.DataFrame):
        frame = X.set_axis([str(name) for name in X.columns], axis="columns")
        if not frame.columns.is_unique:
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise ValueError(f'The table has two columns named "{repeated}". Rename one.')
        if fitting:
            if not len(frame):
                raise ValueError("The table has no rows to fit on.")
            estimator.n_features_in_ = frame.shape[1]
            estimator.feature_names_in_ = np.asarray(frame.columns, dtype=object)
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


def column_of(frame: pd.DataFrame, name: str) -> Column:
    return frame[name if name in frame.columns else require_name(name, list(frame.columns))]


def find_name(typed: str, names: Sequence[str]) -> str | None:
    """The column of this name, or the one that R would call so: No.show for No-show."""
    if typed in names:
        return typed
    alike = [name for name in names if _name_in_r(name) == typed]
    return alike[0] if len(alike) == 1 else None


def require_name(typed: str, names: Sequence[str]) -> str:
    if (name := find_name(typed, names)) is None:
        raise ValueError(f'The table has no column "{typed}".{did_you_mean(typed, names)}')
    return name


def _name_in_r(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def is_boolean(column: Column) -> bool:
    return pd.api.types.infer_dtype(column) == "boolean"


def is_date(column: Column) -> bool:
    return pd.api.types.is_datetime64_any_dtype(column)


def is_counts(column: Column) -> bool:
    """Whether the column is sparse, with zero for what it does not store."""
    return isinstance(column.dtype, pd.SparseDtype) and bool(column.dtype.fill_value == 0)


def is_text(column: Column) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) not in _NUMERIC_OBJECTS
    return column.dtype.kind not in "biufmM"


def numbers(column: Column) -> Floats:
    """NaN where missing. Dates count days since 1970, and durations count days."""
    if is_date(column):
        column = column - pd.Timestamp(0, unit="s", tz="UTC" if column.dt.tz else None)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds() / 86_400
    try:
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise ValueError(
            f'"{column.name}" holds text, such as "{column.dropna().iloc[0]}", where numbers are '
            "needed."
        ) from None


def level_codes(column: Column) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the column's levels, or -1 where missing; and the levels.

    They are in R's order: numbers by value, text by the alphabet whatever its case or accents,
    and a categorical column's as declared.
    """
    codes, found = pd.factorize(column)
    values = found.tolist()
    if isinstance(column.dtype, pd.CategoricalDtype):
        keys: list[Any] = column.cat.categories.get_indexer(pd.Index(values)).tolist()
    elif is_text(column):
        keys = [_alphabetical(str(value)) for value in values]
    else:
        keys = values
    names = [level_name(value) for value in values]
    levels = list(dict.fromkeys(names[at] for at in sorted(range(len(keys)), key=keys.__getitem__)))
    return recode(codes, names, levels), levels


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


def sparse_column(rows: int, positions: Any, values: Floats) -> Matrix:
    return sparse.csc_array((values, positions, [0, len(values)]), shape=(rows, 1))


def stack(columns: Iterable[Any], shape: tuple[int, int], *, as_sparse: bool) -> Matrix:
    """One matrix from dense vectors and sparse columns, holding one dense vector at a time."""
    if as_sparse and shape[1]:
        blocks = [
            column
            if sparse.issparse(column)
            else sparse_column(shape[0], stored := np.flatnonzero(column), column[stored])
            for column in columns
        ]
        stacked = sparse.hstack(blocks, format="csc")
        # Several of scikit-learn's solvers take only 32-bit positions.
        stacked.indices, stacked.indptr = sparse.safely_cast_index_arrays(stacked)
        return stacked
    matrix = np.empty(shape, order="F")
    for position, column in enumerate(columns):
        matrix[:, position] = column.toarray()[:, 0] if sparse.issparse(column) else column
    return matrix


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def sparse_frame(matrix: Matrix, names: Sequence[str], index: Any = None) -> pd.DataFrame:
    # DataFrame.sparse.from_spmatrix would read the unstored floats as NaN.
    matrix = sparse.csc_array(matrix, dtype=np.float64)
    matrix.sum_duplicates()
    columns = {
        name: pd.arrays.SparseArray.from_spmatrix(  # type: ignore[attr-defined]
            sparse_column(matrix.shape[0], matrix.indices[start:end], matrix.data[start:end])
        )
        for name, start, end in zip(names, matrix.indptr[:-1], matrix.indptr[1:], strict=True)
    }
    return pd.DataFrame(columns, index=index, copy=False)
