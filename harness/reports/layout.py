"""Paragraphs and tables that fit a terminal."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from numbers import Integral, Real

from tabulate import tabulate
from wcwidth import wcswidth, wrap

from harness.reports.text import printable

WIDTH = 100
_GAP = 2
_NARROWEST = 8
_NUMBER = re.compile(r"[-+<>]? ?(\d[\d,.]*((e[-+]?|-)\d+){0,2}%?|inf|nan)?[ *]*")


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
