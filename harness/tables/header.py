"""Find the header among a file's first rows, and name the columns from it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.phrases import quoted, quoted_list
from harness.tables.limits import MAX_COLUMNS
from harness.tables.names import name_key
from harness.tables.origin import Origin
from harness.tables.text import MISSING_VALUE, tidy_cell

_VALUE = re.compile(r"[-+($€£]?[.,]?\d[\d.,:/ TZ+-]*([eE][-+]?\d+)?[%)]?")
_BRACKETED = re.compile(r"[(\[].*[)\]]")


class Row(NamedTuple):
    number: int
    """From 1, as a spreadsheet shows it."""
    cells: list[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty where a column has none."""
    last_row: int
    """The data begin below this row."""


def is_blank(cells: Sequence[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def count_expected(cells: Sequence[str], expect: Collection[str]) -> int:
    """`expect` holds name keys."""
    return len({name_key(cell) for cell in cells if cell}.intersection(expect)) if expect else 0


def find_header(head: Sequence[Row], expect: Collection[str], origin: Origin) -> Header:
    """`head` has no blank rows. A row that holds expected names is the header."""
    stated = origin.reading.header_row
    if not head and not stated:
        raise origin.fault("is empty", "Save or export the table again")
    refuse_width(max((len(row.cells) for row in head), default=0), origin)
    if stated == 0:
        return Header([f"column {place + 1}" for place in range(len(head[0].cells))], 0)
    if stated is None:
        index, sure = _likeliest(head, expect)
    elif stated in (numbers := [row.number for row in head]):
        index, sure = numbers.index(stated), True
    else:
        raise origin.fault(
            f"has no header in row {stated}", "Put the column names there", "header_row"
        )
    header, below = head[index], head[index + 1 : index + 30]
    names = [tidy_cell(cell) for cell in header.cells]
    if not sure and origin.reading.columns:
        raise origin.fault(
            f"found {quoted_list(names, 3)}, which may be data or the header that columns replaces",
            "Put the names in the file",
            "header_row = 0",
            f"header_row = {header.number}",
            row=header.number,
        )
    if below and not sure and _looks_like_data(names, below):
        raise origin.fault(
            f"found values ({quoted_list(names, 3)}) where a header of column names was expected",
            "Add a header",
            'header_row = 0 with columns = ["name", ...]',
            f"header_row = {header.number}",
            row=header.number,
        )
    if not _is_second_header(below, origin.missing):
        return Header(names, header.number)
    if not sure and not any(_BRACKETED.fullmatch(cell.strip()) for cell in below[0].cells):
        raise origin.fault(
            f"has two rows that look like headers, {header.number} and {below[0].number}",
            "Delete the one that does not name the columns",
            f"header_row = {header.number}",
            f"header_row = {below[0].number}",
        )
    return Header(names, below[0].number)


def rename(names: list[str], optional: str | None, origin: Origin) -> list[str]:
    """Applies the `columns` setting, of which a file may lack `optional`."""
    given = list(origin.reading.columns)
    if not given:
        return names
    if len(given) == len(names) + 1 and optional in given:
        given.remove(optional)
    if len(given) != len(names):
        raise origin.fault(
            f"has {len(names)} columns, but the setting columns names {len(given)}",
            "Check the file",
            "columns",
        )
    return given


def refuse_width(width: int, origin: Origin) -> None:
    if width > MAX_COLUMNS:
        raise origin.fault(
            f"has {width:,} columns; the limit is {MAX_COLUMNS:,}",
            "Use fewer, or give sparse counts as a long table",
        )


def refuse_repeats(names: Sequence[str], origin: Origin) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            places = [str(place + 1) for place, other in enumerate(names) if other == name]
            raise origin.fault(
                f"has the name {quoted(name)} repeated, in columns {' and '.join(places[:5])}",
                "Give each column its own name",
                'columns = ["name", ...]',
            )


def _likeliest(head: Sequence[Row], expect: Collection[str]) -> tuple[int, bool]:
    filled = [sum(map(bool, map(str.strip, row.cells))) for row in head]
    usual = sorted(filled)[len(filled) // 2]
    best, most = 0, 0
    for index, row in enumerate(head):
        # A title or a note may mention a column, but does not span the table.
        if 2 * filled[index] > usual and (count := count_expected(row.cells, expect)) > most:
            best, most = index, count
        if most and (most == len(expect) or index > best + 1):
            break
    if most:
        return best, True
    enough = max(usual - 1, min(usual, 2))
    return next(index for index, count in enumerate(filled) if count >= enough), False


def _is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell.strip()) is not None


def _present(place: int, rows: Sequence[Row]) -> list[str]:
    cells = (row.cells[place].strip() for row in rows if place < len(row.cells))
    return [cell for cell in cells if cell and cell not in MISSING_VALUE]


def _holds_values(place: int, rows: Sequence[Row]) -> bool:
    cells = _present(place, rows)
    return bool(cells) and all(map(_is_value, cells))


def _looks_like_data(names: Sequence[str], below: Sequence[Row]) -> bool:
    over_values = [name for at, name in enumerate(names) if name and _holds_values(at, below)]
    return 2 * sum(map(_is_value, over_values)) > len(over_values)


def _is_second_header(rows: Sequence[Row], missing: Collection[str]) -> bool:
    """Whether the first row has units or descriptions: words only, also above numbers."""
    if len(rows) < 3 or any(map(_is_value, rows[0].cells)):
        return False
    over_values = set()
    for place in range(len(rows[0].cells)):
        for cell in _present(place, rows[:1]):
            if cell in missing or cell in _present(place, rows[1:]):
                return False
            if _holds_values(place, rows[1:]):
                over_values.add(cell)
    return len(over_values) > 1 or any(map(_BRACKETED.fullmatch, over_values))
