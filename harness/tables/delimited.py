"""CSV and its kin. What the fast way cannot read, the csv module reads or finds the fault in."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache

from harness.errors import InputError
from harness.phrases import quoted
from harness.tables.encoding import as_utf8
from harness.tables.grid import Grid, grid_of_rows
from harness.tables.header import Row, count_expected, find_header, is_blank
from harness.tables.limits import HEAD_ROWS
from harness.tables.origin import Origin
from harness.tables.regular import read_regular

_SEPARATORS = "\t;,| "
_SEPARATOR_LINE = re.compile(rb'"?sep=([\t -~])"?[\r\n]', re.IGNORECASE)
_REMARK = re.compile(r"#(\s|#|$)|#[^,;|\t]*$|```")
_NOT_A_TABLE = re.compile(
    rb'\s*(<!doctype|<html|<\?xml|%PDF|\[?\s*\{\s*"|version https://git-lfs)', re.IGNORECASE
)
_HEAD_CELLS = 30_000


def read_delimited(
    content: bytes, expect: Collection[str], verbatim: Collection[str] | None, origin: Origin
) -> Grid:
    content = as_utf8(content, origin)
    if _NOT_A_TABLE.match(content):
        beginning = content[:40].decode(errors="ignore").strip()
        raise origin.fault(
            f"is not a table: it begins with {quoted(beginning)}",
            "Download or save the table itself, as CSV, Excel or Parquet",
        )
    csv.field_size_limit(2**31 - 1)
    head_by = cache(lambda separator: _head(content, separator, origin))
    separator = origin.reading.separator or _separator(content, head_by, expect)
    head = head_by(separator)
    header = find_header(head, expect, origin)
    names = header.names
    below = [row.cells for row in head if row.number > header.last_row]
    if set(map(len, below)) == {len(names) + 1}:
        # Either each row ends with a separator, or R has left its row names without a heading.
        if all(is_blank(cells[-1:]) for cells in below):
            names = [*names, ""]
        elif _has_row_names(below, separator, quoted_header=content.startswith(b'"')):
            names = ["", *names]
    wraps = any("\n" in cell for row in head if row.number <= header.last_row for cell in row.cells)
    skip = header.last_row
    if not wraps and (
        grid := read_regular(content, separator, names, skip, below, verbatim, origin.reading)
    ):
        return grid
    body = (row for row in _rows(content, separator, origin) if row.number > header.last_row)
    return grid_of_rows(names, _fitted(body, names, separator, origin), separator)


def _has_row_names(rows: list[list[str]], separator: str, *, quoted_header: bool) -> bool:
    """Between commas, a value too many in each row may as well be half of a decimal number."""
    firsts = {cells[0] for cells in rows}
    counted = separator not in ", " and all(map(str.isdigit, firsts))
    return len(firsts) == len(rows) and (quoted_header or counted)


def _separator(content: bytes, head_by: Callable[[str], list[Row]], expect: Collection[str]) -> str:
    if declared := _SEPARATOR_LINE.match(content):
        return declared[1].decode()

    def merit(separator: str) -> tuple[bool, int, int]:
        with suppress(InputError):
            rows = [row.cells for row in head_by(separator) if len(row.cells) > 1]
            named = any(count_expected(cells, expect) for cells in rows[:10])
            widths = Counter(map(len, rows))
            if separator == " ":
                # Spaces stand in titles and names too, so they need every row on their side.
                regular = max(widths.values(), default=0) >= len(rows) - 1 > 0
                return named and regular, -1, 0
            width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
            return named, count, width
        return False, 0, 0

    beginning = content[:1_000_000]
    present = [mark for mark in _SEPARATORS if mark == "," or mark.encode() in beginning]
    return max(present, key=merit) if len(present) > 1 else ","


def _head(content: bytes, separator: str, origin: Origin) -> list[Row]:
    head: list[Row] = []
    stated = origin.reading.header_row or 0
    for row in _rows(content, separator, origin):
        if row.number >= stated or any("\n" in cell for cell in row.cells):
            head.append(row)
        if len(head) >= max(12, min(HEAD_ROWS, _HEAD_CELLS // len(row.cells))):
            break
    return head


def _rows(content: bytes, separator: str, origin: Origin) -> Iterator[Row]:
    """The rows that are not blank."""
    lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(content), "utf-8"):
            lines.append(line)
            yield line

    for number, cells in enumerate(
        csv.reader(remembered(), delimiter=separator, skipinitialspace=True), 1
    ):
        if len(lines) > 1:
            # A stray quote would swallow the rows below it without a word.
            try:
                next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            except csv.Error:
                raise origin.fault(
                    "a quotation mark opens and is not closed",
                    'Close it, and write a quotation mark inside a value as ""',
                    row=number,
                ) from None
        lines.clear()
        if not is_blank(cells):
            yield Row(number, cells)


def _fitted(rows: Iterable[Row], names: list[str], separator: str, origin: Origin) -> Iterator[Row]:
    width = len(names)
    for row in rows:
        count = len(row.cells)
        if count == width:
            yield row
        elif is_blank(row.cells[width:]) and is_blank(names[count:]):
            yield Row(row.number, (row.cells + [""] * width)[:width])
        elif not (count < width and _REMARK.match(separator.join(row.cells))):
            raise origin.fault(
                f"found {count} value{'s' * (count != 1)} ({quoted(separator.join(row.cells))}), "
                f"where the header has {width}",
                f"Correct or delete the row (a value with {quoted(separator)} in it needs quotes)",
                "separator",
                "header_row",
                row=row.number,
            )
