"""Columns of cells as Arrow text, and what counts as missing in them."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.tables.limits import HEAD_ROWS
from harness.tables.memory import room_for

type Text = Any
"""An Arrow array of large_string, in which an empty cell is null."""
TEXT = pa.large_string()

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N")
"""In any column. "None" is not among them, since it is often a category."""
MISSING_VALUE = (
    *MISSING,
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "None", "none", "NONE"),
    *("na", "Na", "N/a", "n.a.", "N.A.", "NAN", "Null", "missing", "Missing", "MISSING"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
"""Among numbers, dates or truth values."""

_AT_ONCE = 2**15
NOTHING = pa.scalar(None, TEXT)
_INVISIBLE = str.maketrans(
    {"\0": None, "\ufeff": None, "\u200b": None, "\xa0": " ", "\u202f": " ", "\u2009": " "}
)


def is_text(column: Any) -> bool:
    return bool(column.type == TEXT)


def as_text(values: Iterable[str | None]) -> Text:
    return pa.array([value or None for value in values], TEXT)


def tidy_cell(cell: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).strip()


def tidy(text: Text) -> Text:
    # As signed bytes, all that is not ASCII is below zero.
    lowest = raw_bytes(text).min(initial=127)
    if lowest < 0:
        return rewrite(text, tidy_cell)
    if lowest <= ord(" ") and _may_be_padded(text):
        text = pc.ascii_trim(text, " \t\r\n\v\f\0")
    edges = _edges(text)
    has_empty = np.count_nonzero(edges[1:] == edges[:-1]) != text.null_count
    return without(text, [""]) if has_empty else text


def _may_be_padded(text: Text) -> bool:
    """A look at the bytes beside each edge spares a copy where blanks only stand between words."""
    content, edges = raw_bytes(text), _edges(text)
    sides = (content.take(edges - (edges[0] + back), mode="clip") for back in (0, 1))
    return any(side.min() <= ord(" ") for side in sides)


def raw_bytes(text: Text) -> NDArray[np.int8]:
    """Of all cells, end to end. A look at them spares most columns a copy."""
    edges = _edges(text)
    return np.frombuffer(text.buffers()[2] or b"", np.int8)[edges[0] : edges[-1]]


def _edges(text: Text) -> NDArray[np.int64]:
    if not len(text):
        return np.zeros(1, np.int64)
    return np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)


def rewrite(text: Text, change: Callable[[str], str]) -> Text:
    """Calls `change` once for each different value."""
    encoded = text.dictionary_encode()
    changed = as_text(map(change, encoded.dictionary.to_pylist()))
    return text if changed.equals(encoded.dictionary) else changed.take(encoded.indices)


def has_byte(text: Text, character: str) -> bool:
    return bool((raw_bytes(text) == ord(character)).any())


def surely_distinct(text: Text) -> bool:
    """Whether the last eight bytes tell all cells apart. Sorting them beats a table of hashes."""
    tails = room_for(np.uint64, len(text))
    for start in range(0, len(text), _AT_ONCE):
        some = text.slice(start, _AT_ONCE)
        edges, padded = _edges(some), np.concatenate([np.zeros(8, np.int8), raw_bytes(some)])
        ends = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))[edges[1:] - edges[0]]
        # A shorter cell's tail begins with bytes of the cells before it.
        spare = 8 * np.maximum(8 - np.diff(edges), 0)
        tails[start : start + _AT_ONCE] = ends >> spare.astype(np.uint8)
    tails.sort()
    return bool((tails[1:] != tails[:-1]).all())


def spread(text: Text) -> Text:
    """A few cells, evenly spaced."""
    return text.take(np.linspace(0, len(text) - 1, min(len(text), 2 * HEAD_ROWS), dtype=int))


def without(text: Text, spellings: Iterable[str]) -> Text:
    # Ids and names are longer than any spelling of a gap, which spares looking each one up.
    shortest = pc.min(pc.binary_length(text)).as_py() or 0
    if not (possible := [word for word in spellings if len(word.encode()) >= shortest]):
        return text
    found = pc.is_in(text, pa.array(possible, TEXT))
    return pc.if_else(found, NOTHING, text) if found.true_count else text


def matches(text: Text, pattern: str) -> NDArray[np.bool_]:
    return flags(pc.match_substring_regex(text, pattern))


def flags(truths: Any) -> NDArray[np.bool_]:
    """An Arrow array of booleans in NumPy, with null as false."""
    return np.asarray(truths.fill_null(False).to_numpy(zero_copy_only=False))


def to_pandas(text: Text) -> Any:
    return pd.arrays.ArrowStringArray(text, dtype=pd.StringDtype("pyarrow", np.nan))  # type: ignore[call-arg]


def from_pandas(values: pd.Series[Any]) -> Text:
    text = pa.array(values.astype("str"), TEXT)
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
