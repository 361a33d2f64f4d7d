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

from harness.tables.text import from_pandas, raw_bytes
from harness.tables.threads import for_each

_AT_ONCE = 2**15


class Hashed(bytes):
    """The digest of an array or a frame, which stands for it so that it is hashed only once."""


def digest(*parts: Any) -> bytes:
    """Of arrays, text, whole numbers and None: equal content gives equal bytes on any machine."""
    total = hashlib.sha256()
    for part in parts:
        if part is None or (isinstance(part, str | int | bytes) and not isinstance(part, Hashed)):
            total.update(hashlib.sha256(ascii(part).encode()).digest())
        else:
            total.update(_array_digest(part))
    return total.digest()


def array_digests(columns: Iterable[Any], rows: int) -> list[Hashed]:
    return for_each(lambda values: Hashed(_array_digest(values)), columns, rows)


def secret_key(columns: Iterable[Any], rows: int, seed: int) -> bytes:
    """From the test features in their file's order, which no team sees, and from no label.

    The columns' names and order do not count.
    """
    return digest("test order", seed, rows, *map(bytes, sorted(array_digests(columns, rows))))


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
    if isinstance(values, Hashed):
        return values
    if isinstance(values, pd.arrays.SparseArray):
        return digest(values.sp_index.indices, values.sp_values)
    if isinstance(values, pa.Array) or values.dtype.kind not in "biufM":
        text = values if isinstance(values, pa.Array) else from_pandas(pd.Series(values))
        lengths = pc.binary_length(text).fill_null(-1).to_numpy()
        joined = raw_bytes(text.fill_null("") if text.null_count else text)
        return digest(lengths, hashlib.sha256(joined.data).digest())
    array = np.ascontiguousarray(values)
    if array.dtype.kind != "f":
        return hashlib.sha256(array.view(np.uint8).data).digest()
    total = hashlib.sha256()
    for start in range(0, len(array), _AT_ONCE):
        # NaN has many bit patterns, and zero has two.
        some = array[start : start + _AT_ONCE] + 0.0
        some[np.isnan(some)] = np.nan
        total.update(some.data)
    return total.digest()
