"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from harness.errors import did_you_mean
from harness.phrases import quoted, quoted_list
from harness.tables.grid import Grid, grid_of_rows
from harness.tables.header import Row, count_expected, find_header, is_blank
from harness.tables.limits import HEAD_ROWS
from harness.tables.names import find_column
from harness.tables.origin import Origin

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(content: bytes, expect: Collection[str], origin: Origin) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(book, expect, origin)
    except CalamineError as error:
        raise origin.fault(
            f"cannot be read as a workbook ({error})", "Save it again, without a password"
        ) from None
    header = find_header(_head(sheet), expect, origin)
    return grid_of_rows(header.names, (row for row in _rows(sheet) if row.number > header.last_row))


def _choose_sheet(book: CalamineWorkbook, expect: Collection[str], origin: Origin) -> CalamineSheet:
    if stated := origin.reading.sheet:
        if name := find_column(book.sheet_names, stated):
            return book.get_sheet_by_name(name, load_merged_cells=False)
        raise origin.fault(
            f"has no sheet {quoted(stated)}, only {quoted_list(book.sheet_names)}",
            f"{did_you_mean(stated, book.sheet_names)} Rename the sheet".lstrip(),
            "sheet",
        )
    ranked = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if head := _head(sheet):
                named = max(count_expected(row.cells, expect) for row in head[:20])
                ranked.append(((named, sheet.width > 1 and len(head) > 1), sheet))
    if not ranked:
        raise origin.fault("is empty", "Save or export the table again")
    top = max(merit for merit, _ in ranked)
    best = [sheet for merit, sheet in ranked if merit == top]
    if len(best) > 1:
        names = quoted_list(sheet.name for sheet in best)
        raise origin.fault(
            f"has several sheets that could be the table: {names}",
            "Keep only one",
            f"sheet = {quoted(best[0].name)}",
        )
    return best[0]


def _head(sheet: CalamineSheet) -> list[Row]:
    return list(islice(_rows(sheet), HEAD_ROWS))


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    for number, values in enumerate(sheet.iter_rows(), 1):
        if not is_blank(cells := [_spelled(value) for value in values]):
            yield Row(number, cells)


def _spelled(value: Any) -> str:
    if type(value) is not float:
        return str(value)
    text = repr(value).removesuffix(".0")
    # A real number is never in doubt: a fourth decimal says that this point is not for thousands.
    return text + "0" if "." in text and _LIKE_THOUSANDS.fullmatch(text) else text
