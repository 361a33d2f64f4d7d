"""The fast way through a text file in which each line is one row of the header's width."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from harness.tables.grid import Grid
from harness.tables.names import name_key
from harness.tables.reading import Reading
from harness.tables.text import MISSING_VALUE, matches, raw_bytes
from harness.tables.threads import for_each

_LINE_END = re.compile(rb"\r\n|\r|\n")
_TIME = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,6})?"
_TYPES = (
    (re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?\n)+", re.ASCII), pa.float64()),
    (re.compile(rf"({_TIME})?\n)+", re.ASCII), pa.timestamp("us")),
    (re.compile(rf"({_TIME}Z)\n)+", re.ASCII), pa.timestamp("us", "UTC")),
)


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
    start = ends[-1].end() if ends else 0
    body = pa.py_buffer(content)[start:]
    missing = {"", *MISSING_VALUE, *reading.missing}

    @cache
    def as_written() -> list[Any]:
        return _parse(body, separator, [pa.large_string()] * len(names), missing)

    types = [pa.large_string()] * len(names)
    full_rows = [cells for cells in first_rows if len(cells) == len(names)]
    if verbatim is not None and full_rows and not _may_have_commas(full_rows, separator, reading):
        types = [
            pa.large_string() if name_key(name) in verbatim else _likely_type(cells, missing)
            for name, cells in zip(names, zip(*full_rows, strict=True), strict=True)
        ]
    parsed = _parse(body, separator, types, missing) if set(types) != {pa.large_string()} else []
    columns = parsed or as_written()
    if not columns or (b'"' in content and any(map(_has_odd_quotes, columns))):
        return None
    grid = Grid(names, columns, np.arange(skip + 1, skip + 1 + len(columns[0])), separator)
    return replace(grid, as_written=as_written) if parsed else grid


def _may_have_commas(rows: Sequence[Sequence[str]], separator: str, reading: Reading) -> bool:
    """Whether the decimal mark may be a comma, so that Arrow must not read 1.234 its own way."""
    if reading.decimal == "," or separator == ";":
        return True
    return separator != "," and any(re.search(r"\d,\d", "\n".join(cells)) for cells in rows)


def _likely_type(cells: Sequence[str], missing: Collection[str]) -> Any:
    present = [cell for cell in cells if cell not in missing]
    joined = "\n".join(present) + "\n"
    # Numbers that are never short may be codes, with zeros in front further down.
    if all(len(cell) > 2 and cell.isdigit() for cell in present):
        return pa.large_string()
    return next((kind for form, kind in _TYPES if form.fullmatch(joined)), pa.large_string())


def _parse(body: Any, separator: str, types: list[Any], missing: Collection[str]) -> list[Any]:
    """Empty if some row or cell does not fit."""
    keys = [str(place) for place in range(len(types))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=keys, block_size=2**20 + 2**13 * len(keys)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(keys, types, strict=True)),
                null_values=list(missing),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return []
    return for_each(_joined, table.columns, table.num_rows)


def _joined(column: Any) -> Any:
    """Numbers stay in pieces until they are copied to NumPy."""
    return column.combine_chunks() if pa.types.is_large_string(column.type) else column


def _has_odd_quotes(column: Any) -> bool:
    """Whether a quotation mark has joined lines, or stands behind a space, where Arrow keeps it."""
    if not pa.types.is_large_string(column.type):
        return False
    content = raw_bytes(column)
    suspect = content.view(np.uint8).min(initial=255) <= ord("\r") or (content == ord('"')).any()
    return bool(suspect and matches(column, r'[\r\n]|^ +"').any())
