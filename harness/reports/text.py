"""Users' text, kept as text wherever it is shown, and the one layout of terminal tables."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from numbers import Integral, Real

from tabulate import tabulate
from wcwidth import wcswidth, wrap

WIDTH = 100
_GAP = 2
_NARROWEST = 8

# Controls, line breaks, marks that reverse the text around them, and bytes that were not text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^( *\d*)([-+.)])(?= |-|$)")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]*%?")
_NUMBER = re.compile(r"[-+<>]? ?(\d[\d,.]*((e[-+]?|-)\d+){0,2}%?|inf|nan)?[ *]*")


def printable(text: str) -> str:
    """On one line, with whatever a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def spreadsheet_cell(text: str) -> str:
    """As `spreadsheet_text`, for a cell that may be a number: a sign alone makes no formula."""
    return text if _SIGNED_NUMBER.fullmatch(text) else spreadsheet_text(text)


def spreadsheet_file(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV of cells that are already safe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    text = out.getvalue()
    # Excel garbles accents unless the file starts with a byte order mark.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    escaped = _LIST_MARKER.sub(r"\1\\\2", escaped)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def paragraph(text: str, indent: str = "") -> str:
    """Wrapped to the width, with `indent` before every line but the first."""
    return "\n".join(_wrapped(printable(text), WIDTH, indent))


def table(rows: Iterable[Sequence[object]], headers: Sequence[str], *, floats: str = ".4f") -> str:
    """A table that fits the width: long text wraps, and nothing is cut.

    Text is shown as typed, None as an empty cell, and floats in the format `floats`. Columns of
    numbers are aligned right.
    """
    titles = [printable(header) for header in headers]
    cells = [[_cell(value, floats) for value in row] for row in rows]
    columns = [[row[index] for row in cells] for index in range(len(titles))]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in column) for column in columns]
    widths = _widths(cells, titles)
    room = WIDTH - _GAP * (len(widths) - 1)
    widest = min(max(widths), WIDTH)
    while widest > _NARROWEST and sum(min(width, widest) for width in widths) > room:
        widest -= 1
    # The headers go in as rows, since tabulate would pad each by two more columns.
    lines = [
        *_lines(titles, widest),
        ["-" * min(width, widest) for width in widths],
        *(line for row in cells for line in _lines(row, widest)),
    ]
    return tabulate(
        lines,
        tablefmt="plain",
        colalign=["right" if right else "left" for right in numeric],
        disable_numparse=True,
        preserve_whitespace=True,
    )


def fits(rows: Sequence[Sequence[str]], headers: Sequence[str]) -> bool:
    """Whether `table` can show these without wrapping."""
    widths = _widths([[printable(cell) for cell in row] for row in rows], headers)
    return sum(widths) + _GAP * (len(widths) - 1) <= WIDTH


def _widths(rows: Sequence[Sequence[str]], headers: Sequence[str]) -> list[int]:
    return [max(map(wcswidth, column)) for column in zip(headers, *rows, strict=True)]


def _lines(row: Sequence[str], width: int) -> list[tuple[str, ...]]:
    return list(zip_longest(*(_wrapped(cell, width) for cell in row), fillvalue=""))


def _cell(value: object, floats: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    return format(value, floats) if isinstance(value, Real) else printable(str(value))


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    if wcswidth(text) <= width:
        return [text]
    return wrap(text, width, subsequent_indent=indent, break_on_hyphens=False)
