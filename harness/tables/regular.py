"""The fast way through a text file in which each line is one row of the header's width."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from harness.tables.grid import Grid
from harness.tables.names import name_key
from harness.tables.reading import Reading
from harness.tables.text import MISSING_VALUE, TEXT, Text, is_text, matches, raw_bytes

_LINE_END = re.compile(rb"\r\n|\r|\n")
_TIME = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?"
_TYPES = (
    (re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?\n)+", re.ASCII), pa.float64()),
    (re.compile(rf"({_TIME})?\n)+", re.ASCII), pa.timestamp("us")),
    (re.compile(rf"({_TIME}Z)\n)+", re.ASCII), pa.timestamp("us", "UTC")),
)
_FRACTION = re.compile(r"\.0*[1-9]")
_SCAN_BYTES = 2**18


def read_regular(
    content: bytes,
    separator: str,
    names: list[str],
    skip: int,
    first_rows: Sequence[Sequence[str]],
    verbatim: Collection[str] | None,
    reading: Reading,
) -> Grid | None:
    """None for any other file. The data begin after `skip` lines.

    Where the first rows have plain numbers or ISO dates, Arrow parses them on its way, unless the
    column's name key is in `verbatim`. None there stands for all columns.
    """
    ends = list(islice(_LINE_END.finditer(content), skip))
    if len(ends) < skip:
        return None
    body = pa.py_buffer(content)[ends[-1].end() if ends else 0 :]
    missing = {"", *MISSING_VALUE, *reading.missing}
    has_zeros = cache(lambda: _has_leading_zeros(content, separator))

    def likely_type(cells: Sequence[str]) -> Any:
        joined = "\n".join([cell for cell in cells if cell not in missing]) + "\n"
        kind = next((kind for form, kind in _TYPES if form.fullmatch(joined)), TEXT)
        # Whole numbers may be codes, with zeros in front further down.
        return (
            TEXT if kind == pa.float64() and not _FRACTION.search(joined) and has_zeros() else kind
        )

    texts = types = [TEXT] * len(names)
    full_rows = [cells for cells in first_rows if len(cells) == len(names)]
    if verbatim is not None and full_rows and not _may_have_commas(full_rows, separator, reading):
        types = [
            TEXT if name_key(name) in verbatim else likely_type(cells)
            for name, cells in zip(names, zip(*full_rows, strict=True), strict=True)
        ]
    columns = _parse(body, separator, types, missing)
    if not columns and types != texts:
        columns = _parse(body, separator, texts, missing)
    pieces = (piece for column in filter(is_text, columns) for piece in column.chunks)
    if not columns or (b'"' in content and any(map(_has_odd_quotes, pieces))):
        return None
    return Grid(names, columns, np.arange(skip + 1, skip + 1 + len(columns[0])), separator)


def _may_have_commas(rows: Sequence[Sequence[str]], separator: str, reading: Reading) -> bool:
    """Then 1.234 is in doubt and must be seen as text, which is better done at the first go."""
    if reading.decimal == "," or separator == ";":
        return True
    return separator != "," and any(re.search(r"\d,\d", "\n".join(cells)) for cells in rows)


def _has_leading_zeros(content: bytes, separator: str) -> bool:
    """Whether any cell may begin as 007 does. It takes a fraction of the time of parsing."""
    every = np.frombuffer(content, np.uint8)
    for start in range(0, len(every), _SCAN_BYTES):
        block = every[start : start + _SCAN_BYTES + 3]
        # Line ends, blanks and the quotation mark are the lowest bytes.
        edges, digits = (block <= ord('"')) | (block == ord(separator)), block - ord("0") < 10
        if (edges[:-3] & (block[1:-2] == ord("0")) & digits[2:-1] & digits[3:]).any():
            return True
    return False


def _parse(body: Any, separator: str, types: list[Any], missing: Collection[str]) -> list[Any]:
    """Empty if some row or cell does not fit."""
    keys = [str(place) for place in range(len(types))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=keys, block_size=2**20 + 2**12 * len(keys)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(keys, types, strict=True)),
                null_values=list(missing),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return []
    return list(table.columns)


def _has_odd_quotes(text: Text) -> bool:
    """Whether a quotation mark has joined lines, or stands behind a space, where Arrow keeps it."""
    content = raw_bytes(text)
    suspect = content.view(np.uint8).min(initial=255) <= ord("\r") or (content == ord('"')).any()
    return bool(suspect and matches(text, r'[\r\n]|^ +"').any())
