"""Hashes of parsed content, and the secret order of the test rows."""

import hashlib
import hmac
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.tables.text import from_pandas


def digest(*parts: Any) -> bytes:
    """Of frames, arrays, text and None: equal content gives equal bytes on any machine."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            total.update(digest(*part.shape, *part.columns, *map(str, part.dtypes)))
            total.update(digest(*(values.array for _, values in part.items())))
        elif part is None or isinstance(part, str | int | bytes):
            total.update(hashlib.sha256(ascii(part).encode()).digest())
        else:
            total.update(_array_digest(part))
    return total.digest()


def secret_key(columns: Iterable[Any], rows: int, seed: int) -> bytes:
    """From the test features in their file's order, which no team sees, and from no label.

    The columns' names and order do not count.
    """
    return digest("test order", seed, rows, *sorted(map(_array_digest, columns)))


def keyed(key: bytes, purpose: str, content: bytes = b"") -> bytes:
    """Safe to publish: it gives away neither the key nor, by trial, a few labels."""
    return hmac.digest(key, purpose.encode() + content, "sha256")


def shuffled_order(key: bytes, rows: int) -> NDArray[np.int64]:
    # A hash, since NumPy's shuffles may change between its versions.
    draws = np.frombuffer(hashlib.shake_256(keyed(key, "order")).digest(8 * rows), "<u8")
    return np.argsort(draws)


def opaque_ids(key: bytes, rows: int) -> NDArray[np.object_]:
    """For the shuffled rows. The letter keeps a spreadsheet from taking them for numbers."""
    prefix, width = "r" + keyed(key, "ids").hex()[:8], len(str(rows))
    return np.array([f"{prefix}-{row:0{width}}" for row in range(1, rows + 1)], object)


def _array_digest(values: Any) -> bytes:
    if isinstance(values, pd.arrays.SparseArray):
        return digest(values.sp_index.indices, values.sp_values)
    if isinstance(values, pa.Array) or values.dtype.kind not in "biufM":
        text = values if isinstance(values, pa.Array) else from_pandas(pd.Series(values))
        lengths = pc.binary_length(text).fill_null(-1).to_numpy()
        offsets = pa.array([0, len(text)], pa.int64())
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays(offsets, text.fill_null("")), pa.scalar("", text.type)
        )
        return digest(lengths, hashlib.sha256(joined[0].as_buffer()).digest())
    array = np.asarray(values)
    if array.dtype.kind == "M":
        array = array.view(np.int64)
    elif array.dtype.kind == "f":
        # NaN has many bit patterns, and zero has two.
        array = np.where(np.isnan(array), np.nan, array + 0.0)
    return hashlib.sha256(np.ascontiguousarray(array).data).digest()
