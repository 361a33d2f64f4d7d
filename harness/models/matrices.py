"""Columns gathered into a matrix, dense or sparse."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.metrics import Floats

type Matrix = Any
"""A two-dimensional float array, dense or scipy's sparse."""


def sparse_column(rows: int, positions: Any, values: Floats) -> Matrix:
    return sparse.csc_array((values, positions, [0, len(values)]), (rows, 1), np.float64)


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
        matrix[:, position] = column if isinstance(column, np.ndarray) else column.toarray()[:, 0]
    return matrix


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def sparse_frame(matrix: Matrix, names: Sequence[str], index: Any = None) -> pd.DataFrame:
    matrix = sparse.csc_array(matrix, dtype=np.float64)
    matrix.sum_duplicates()
    accessor: Any = pd.DataFrame.sparse
    frame: pd.DataFrame = accessor.from_spmatrix(matrix, index, names)
    return frame
