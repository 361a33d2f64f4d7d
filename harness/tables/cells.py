"""A table whose header is found and whose litter is gone, before its columns have types."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.errors import InputError, did_you_mean
from harness.phrases import quoted, quoted_list
from harness.tables.dates import orders_shown
from harness.tables.delimited import read_delimited
from harness.tables.grid import Grid
from harness.tables.header import refuse_repeats, rename
from harness.tables.limits import HEAD_ROWS, MAX_BYTES
from harness.tables.memory import release_memory
from harness.tables.names import find_column, name_key
from harness.tables.numbers import fits, marks_shown, parse_numbers, undecorated
from harness.tables.origin import Origin
from harness.tables.text import (
    TEXT,
    Text,
    flags,
    has_byte,
    is_text,
    matches,
    tidy,
    without,
)
from harness.tables.unpack import Format, unpack
lazy from harness.tables.parquet import read_parquet
lazy from harness.tables.workbook import read_workbook

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)*|\.\.\.1|__index_level_\d+__")
_NO_NAME = re.compile(r"|Unnamed: \d+")
_TOTAL = re.compile(r"((grand )?totals?|totale|sum|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    origin: Origin
    columns: dict[str, Any]
    """As in `Grid`."""
    rows: NDArray[np.int64]
    separator: str
    as_written: Callable[[str], Text] | None = None
    """Reads a text file again, for a column that was parsed as numbers or times."""
    _marks: dict[str, bool] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def text(self, column: str) -> Text:
        cells = self.columns[column]
        return _text(self.as_written(column) if self.as_written and not is_text(cells) else cells)

    def find(self, column: str | None) -> str | None:
        return None if column is None else find_column(self.columns, column)

    def require(self, column: str, setting: str) -> str:
        """This file's spelling of the column that `setting` names."""
        if found := self.find(column):
            return found
        near = did_you_mean(column, self.columns)
        message = (
            f"{self.origin.name} has no column {quoted(column)}. "
            f"It has {quoted_list(self.columns, 12)}.{near}\n"
            f"Set {setting} under [data] in competition.toml (init: --{setting.replace('_', '-')})."
        )
        if not near and self.origin.reading.header_row is None:
            message += " If those are not its column names, set header_row (0: none) and columns."
        raise InputError(message)

    def fault(
        self, index: int, column: str, problem: str, repair: str, *settings: str
    ) -> InputError:
        """A fault in one cell. The message gives its value, then `problem`."""
        value = self.text(column)[index].as_py()
        found = f"{'an empty cell' if value is None else quoted(value)} {problem}"
        return self.origin.fault(found, repair, *settings, row=int(self.rows[index]), column=column)

    def forget_parsed(self, column: str, values: Any) -> None:
        """Frees its numbers or times, which are now `values`. Its text can be read again."""
        cells = self.columns[column]
        if not self.as_written or is_text(cells) or not isinstance(values, np.ndarray):
            return
        # Another column may yet ask what these say about the decimal mark.
        may_tell = values.dtype.kind == "f" and not self._marks.get(".")
        if may_tell and len(fractions := np.flatnonzero(np.floor(values) < values)):
            if not self._shows(cells.take(fractions[:HEAD_ROWS]), "."):
                return
            self._marks["."] = True
        self.columns[column] = pa.nulls(0, cells.type)

    def shows_decimal(self, mark: str) -> bool:
        """Whether some number in the file can only be read with this decimal mark."""
        if mark not in self._marks:
            shown = any(self._shows(cells, mark) for cells in self.columns.values())
            # Another thread may have noted the mark meanwhile, and freed the column that shows it.
            self._marks.setdefault(mark, shown)
        return self._marks[mark]

    @cached_property
    def date_orders(self) -> set[str]:
        """The orders of day and month that some date in the file can only be read in."""
        texts = filter(is_text, self.columns.values())
        dated = (text for text in texts if has_byte(text, "/") or has_byte(text, "-"))
        return {order for text in dated for order in orders_shown(tidy(pc.unique(text)))}

    def _shows(self, column: Any, mark: str) -> bool:
        """Only columns of numbers have a say, and not one of lists such as 1,2 and 1,2,3."""
        if not (has_byte(column, mark) if is_text(column) else mark == "."):
            return False
        bare = undecorated(without(_text(pc.unique(column)), self.origin.missing))
        others = matches(bare, r"\d") & ~fits(bare, ".") & ~fits(bare, ",")
        return mark in marks_shown(bare) and not others.any()


def read_cells(
    source: Path | bytes,
    origin: Origin,
    expect: Sequence[str] = (),
    *,
    verbatim: Sequence[str] | None = (),
    optional: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> Cells:
    """`expect` names columns that mark the header; `optional` is one that the file may lack.

    It saves time to say in `verbatim` which columns are wanted as text, or None for all.
    """
    content, found = unpack(source, origin, max_bytes)
    # A file is read again in the rare case that needs it, so as not to be held all along.
    if isinstance(source, Path) and not source.is_file():
        source = content
    keys = {name_key(name) for name in (*expect, *origin.reading.columns)}
    if found is Format.PARQUET:
        grid = read_parquet(content, origin, max_bytes)
    elif found is Format.WORKBOOK:
        grid = read_workbook(content, keys, origin)
    else:
        texts = None if verbatim is None else set(map(name_key, (*verbatim, *origin.reading.text)))
        grid = read_delimited(content, keys, texts, origin)
    del content
    grid.join_text()
    release_memory()
    places = _name_columns(grid, optional, origin)
    columns = [grid.columns[place] for place in places.values()]
    shape = grid.names, len(grid.rows)

    @cache
    def written() -> list[Text]:
        again = read_delimited(unpack(source, origin, max_bytes)[0], keys, None, origin)
        if (again.names, len(again.rows)) != shape:
            raise origin.fault("has changed while it was being read", "Try again")
        again.join_text()
        return again.columns

    parsed = found is Format.TEXT and not all(map(is_text, columns))
    # Among parsed cells NA is null too, but a row of nothing else is no blank row.
    keep = ~_blank_rows(columns, len(grid.rows))
    if parsed and not keep.all() and not any(map(is_text, columns)):
        keep = ~_blank_rows([written()[place] for place in places.values()], len(grid.rows))
    if keep.any():
        last = len(keep) - 1 - int(keep[::-1].argmax())
        keep[last] = not _has_totals(columns, last)
    mask = None if keep.all() else pa.array(keep)

    def kept(column: Any) -> Any:
        return column if mask is None else column.filter(mask)

    reading_again = Lock()

    def as_written(name: str) -> Text:
        # Or each thread that asks would parse the whole file for itself.
        with reading_again:
            return kept(written()[places[name]])

    return Cells(
        origin,
        dict(zip(places, map(kept, columns), strict=True)),
        grid.rows if mask is None else grid.rows[keep],
        grid.separator,
        as_written if parsed else None,
    )


def _text(column: Any) -> Text:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"))
    text = column.cast(TEXT)
    return tidy(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)


def _name_columns(grid: Grid, optional: str | None, origin: Origin) -> dict[str, int]:
    """Each column's place, but for row names, indexes and a spreadsheet's empty columns."""
    names: list[str] = []
    places = []
    for place, (name, column) in enumerate(zip(grid.names, grid.columns, strict=True)):
        if _NO_NAME.fullmatch(name) and _blank_rows([column], len(column)).all():
            continue
        is_index = _INDEX_NAME.fullmatch(name) and (name or not names)
        if not is_index or not _labels_rows(column):
            names.append(name or f"column {place + 1}")
            places.append(place)
    names = rename(names, optional, origin)
    refuse_repeats(names, origin)
    return dict(zip(names, places, strict=True))


def _labels_rows(column: Any) -> bool:
    """An index may repeat, where frames were joined end to end."""
    text = _text(column[: 10 * HEAD_ROWS]).drop_null()
    return pc.all(pc.ascii_is_decimal(text)).as_py() or len(pc.unique(text)) == len(text)


def _blank_rows(columns: list[Any], count: int) -> NDArray[np.bool_]:
    blank = np.ones(count, bool)
    for column in sorted(columns, key=is_text):
        if not is_text(column):
            blank &= flags(column.is_null()) if column.null_count else False
        elif len(suspects := np.flatnonzero(blank)):
            cells = column if len(suspects) == count else column.take(suspects)
            blank[suspects] = flags(tidy(cells).is_null())
        if not blank.any():
            break
    return blank


def _has_totals(columns: list[Any], row: int) -> bool:
    """Whether the row says "Total" and, if it says more, has the sum of some column above it."""
    cells = (column[row].as_py() for column in columns)
    filled = (place for place, cell in enumerate(cells) if cell is not None and str(cell).strip())
    first = next(filled, None)
    if first is None or not _TOTAL.fullmatch(str(columns[first][row].as_py()).strip()):
        return False
    others = [_text(columns[place]) for place in filled]
    return not others or any(
        np.isclose(np.nansum(numbers[:row]), numbers[row], rtol=1e-3) and numbers[row] > 1
        for numbers in (parse_numbers(text, mark) for text in others for mark in ".,")
    )
