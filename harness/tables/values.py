"""Turn one column's cells into numbers or dates, asking wherever they can be read two ways."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from harness.errors import InputError
from harness.phrases import quoted, quoted_list
from harness.tables import dates, numbers
from harness.tables.cells import Cells
from harness.tables.limits import HEAD_ROWS
from harness.tables.text import (
    MISSING_VALUE,
    Text,
    flags,
    has_byte,
    is_text,
    matches,
    spread,
    tidy,
    without,
)

TRUTHS = r"^(?i:true|false)$"
_FLOAT = pa.float64()
_IN_PERCENT = re.compile(r"%|pct|percent", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """Each view of the cells is made once, and only if it is needed."""

    cells: Cells
    name: str
    model: Column | None = None
    """The same column in the table that set its type."""

    @property
    def raw(self) -> Any:
        return self.cells.columns[self.name]

    @cached_property
    def text(self) -> Text:
        return self.cells.text(self.name)

    @cached_property
    def present(self) -> Text:
        return self._present(self.text)

    @cached_property
    def plain(self) -> NDArray[np.float64] | None:
        """The numbers, if no cell needs more than the usual spelling."""
        if (kind := self.raw.type) == _FLOAT:
            return _in_numpy(self.raw, np.float64, np.nan)
        if pa.types.is_timestamp(kind):
            return None
        if not is_text(self.raw):
            return _in_numpy(self.raw.cast(_FLOAT, safe=False), np.float64, np.nan)
        if (as_they_stand := numbers.plain_numbers(self.raw)) is not None:
            return as_they_stand
        return None if self.has_words else numbers.plain_numbers(self.present)

    @cached_property
    def has_words(self) -> bool:
        """Whether cells from all over the column show that it has neither numbers nor dates."""
        some = self._present(tidy(spread(self.raw))).drop_null()
        return len(some) > HEAD_ROWS and not matches(some, rf"\pN|{TRUTHS}").any()

    @cached_property
    def iso(self) -> NDArray[np.datetime64] | None:
        if pa.types.is_timestamp(self.raw.type):
            return _in_numpy(self.raw, dates.DATE_TYPE, np.datetime64("NaT", "us"))
        return dates.iso_dates(self.present)

    def fault(
        self, where: NDArray[np.bool_], problem: str, repair: str, *settings: str
    ) -> InputError:
        """A fault in the first of the cells `where`."""
        return self.cells.fault(int(where.argmax()), self.name, problem, repair, *settings)

    def _present(self, text: Text) -> Text:
        return without(text, (*MISSING_VALUE, *self.cells.origin.missing))


def read_numbers(column: Column, *, drop_unit: bool = False) -> NDArray[np.float64]:
    """NaN where a cell is not a number."""
    if column.plain is None or _point_in_doubt(column):
        return _spelled_numbers(column, drop_unit)
    return column.plain


def as_numbers(column: Column, *, drop_unit: bool = False) -> NDArray[np.float64]:
    """NaN where a cell is missing. Any other that is not a number is a fault."""
    values = read_numbers(column, drop_unit=drop_unit)
    if values is not column.plain:
        _refuse_others(column, np.isnan(values), "a number")
    for spelling in column.cells.origin.missing:
        try:
            values = np.where(values == float(spelling), np.nan, values)
        except ValueError:
            continue
    if (endless := np.isinf(values)).any():
        spelling = quoted(column.text[int(endless.argmax())].as_py())
        raise column.fault(
            endless, "is infinite, which no model takes", "Correct it", f"missing = [{spelling}]"
        )
    return values


def as_dates(column: Column) -> NDArray[np.datetime64]:
    values = _spelled_dates(column) if column.iso is None else column.iso
    # By value, as among numbers: a workbook or a Parquet file keeps no spelling.
    origin = column.cells.origin
    for spelling in origin.missing:
        gap = dates.certain_date(spelling, origin.reading.dates)
        values = np.where(values == gap, np.datetime64("NaT", "us"), values)
    return values


def _spelled_dates(column: Column) -> NDArray[np.datetime64]:
    values = dates.parse_dates(column.present, order := _date_order(column))
    _refuse_others(column, np.isnat(values), f"a date ({order})" if order else "a date")
    # Read as 2045, a birth in "3/14/45" would give a wrong age without a word.
    if (late := values >= np.datetime64("2040")).any():
        late &= ~matches(column.present, r"\d{4}")
    if late.any():
        raise column.fault(
            late,
            "may lie in the 1940s or the 2040s",
            "Write years with four digits",
            f"text = [{quoted(column.name)}]",
        )
    return values


def _in_numpy(column: Any, dtype: DTypeLike, gap: Any) -> NDArray[Any]:
    """Arrow's to_numpy is slower on pieces, and takes memory that it never gives back."""
    whole = pa.concat_arrays(getattr(column, "chunks", [column]))
    values = np.frombuffer(whole.buffers()[1], dtype, len(whole))
    if whole.null_count:
        values[flags(whole.is_null())] = gap
    return values


def _refuse_others(column: Column, unread: NDArray[np.bool_], wanted: str) -> None:
    present = flags(column.present.is_valid())
    if not (others := unread & present).any():
        return
    count, model = int(others.sum()), column.model
    more = f" (nor are {count - 1:,} more)" if count > 1 else ""
    unlike = f"this column in {model.cells.origin.name}" if model else "the others"
    problem, as_text = f"is not {wanted}{more}, unlike {unlike}", f"text = [{quoted(column.name)}]"
    if model and count > 1 and count == present.sum():
        example = quoted_list(model.present.drop_null()[:1].to_pylist())
        problem += f", which has {example}" if example else ""
        raise column.fault(others, problem, "Format the column alike in both files", as_text)
    spelling = quoted(column.present[int(others.argmax())].as_py())
    raise column.fault(others, problem, "Correct it", f"missing = [{spelling}]", as_text)


def _point_in_doubt(column: Column) -> bool:
    """Whether 1.234 might stand for a thousand and more."""
    cells = column.cells
    stated = cells.origin.reading.decimal == ","
    if cells.separator == "," and not stated:
        return False
    if not (has_byte(column.raw, ".") if is_text(column.raw) else cells.as_written):
        return False
    return stated or cells.separator == ";" or cells.shows_decimal(",")


def _spelled_numbers(column: Column, drop_unit: bool) -> NDArray[np.float64]:
    encoded = column.present.dictionary_encode()
    text, places = encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()
    if drop_unit:
        text = _without_unit(column, text)
    values = numbers.parse_numbers(text, _decimal_mark(column, numbers.undecorated(text), places))
    if not _IN_PERCENT.search(column.name):
        values = np.where(numbers.is_percentage(text), values / 100, values)
    values[matches(text, "(?i)^true$")] = 1
    values[matches(text, "(?i)^false$")] = 0
    return np.asarray(np.append(values, np.nan)[places])


def _without_unit(column: Column, text: Text) -> Text:
    """Only one unit is passed over, the model's, so that grams never mix with pounds."""
    first = (column.model or column).present.drop_null()[:1].to_pylist()
    unit = re.search(r"(?<=\d) ?[^\d\s.,%)-]\D*$", first[0]) if first else None
    return pc.replace_substring_regex(text, rf" ?\Q{unit[0].strip()}\E$", "") if unit else text


def _decimal_mark(column: Column, bare: Text, places: NDArray[np.int32]) -> str:
    """By the column itself, else the setting, else the file's other columns."""
    cells = column.cells
    shown = numbers.marks_shown(bare)
    if len(shown) == 2:
        point, comma = (np.append(numbers.fits(bare, mark), False)[places] for mark in ".,")
        rarer = min(comma & ~point, point & ~comma, key=np.count_nonzero)
        raise column.fault(
            rarer,
            "has another decimal mark than other numbers in this column",
            "Use one decimal mark throughout",
            f"text = [{quoted(column.name)}]",
        )
    if mark := next(iter(shown), cells.origin.reading.decimal):
        return mark
    two_ways = numbers.fits(bare, ".") & matches(bare, "[.,]")
    has_comma = (two_ways & matches(bare, ",")).any()
    if not two_ways.any() or (cells.separator == "," and not has_comma):
        return "."
    if len(marks := list(filter(cells.shows_decimal, ".,"))) == 1:
        return marks[0]
    raise column.fault(
        np.append(two_ways, False)[places],
        "may have a decimal mark or a thousands separator",
        "Write the numbers without thousands separators and with a decimal point",
        'decimal = "."',
        'decimal = ","',
    )


def _date_order(column: Column) -> str:
    """By the setting, else the column itself, else the file, else the model's file."""
    if stated := column.cells.origin.reading.dates:
        return stated
    text = pc.unique(column.present)
    first, second = dates.either_order(text)
    in_doubt = (first != second) & (first <= 12) & (second <= 12)
    shown = dates.orders_shown(text)
    if not shown and not in_doubt.any():
        return ""
    for source in (column, column.model) if column.model else (column,):
        shown = shown or dates.orders_shown(source.present)
        shown = shown or source.cells.date_orders
    if len(shown) == 1:
        return next(iter(shown))
    doubtful = text.filter(in_doubt if in_doubt.any() else second > 12)
    raise column.fault(
        flags(pc.is_in(column.present, doubtful)),
        "may have the day or the month first" + (", and both orders occur" if shown else ""),
        "Write dates as 2024-01-31",
        'dates = "day-first"',
        'dates = "month-first"',
    )
