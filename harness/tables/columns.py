"""Give columns their types. The first table that has values in a column decides for all."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.phrases import quoted
from harness.tables.cells import Cells
from harness.tables.dates import look_like_dates
from harness.tables.limits import HEAD_ROWS
from harness.tables.memory import replacing, room_for
from harness.tables.names import match_columns
from harness.tables.numbers import UNIT, fits, undecorated
from harness.tables.text import MISSING, Text, flags, is_text, matches, spread, to_pandas, without
from harness.tables.values import TRUTHS, Column, as_dates, as_numbers

_CODE = r"^(0\d\d+|\+?\d{16,})$"
_FEW = 10
_EXACT = 2**53


class Kind(Enum):
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"


def stated_kinds(cells: Cells) -> dict[str, Kind]:
    """From the settings `numbers` and `text`, by this file's names."""
    reading = cells.origin.reading
    return {
        name: kind
        for kind, names in ((Kind.NUMBER, reading.numbers), (Kind.TEXT, reading.text))
        for name in match_columns(cells.columns, names).values()
    }


def infer_kind(column: Column) -> Kind | None:
    """None for a column without values."""
    if pa.types.is_timestamp(column.raw.type):
        return Kind.DATE
    if column.plain is not None and not np.isnan(column.plain).all():
        return Kind.TEXT if _holds_codes(column, column.plain) else Kind.NUMBER
    if is_text(column.raw) and column.has_words:
        return Kind.TEXT
    present = column.present.drop_null()
    if not len(present):
        words = without(column.text, (*MISSING, "?", *column.cells.origin.missing))
        return Kind.TEXT if words.null_count < len(words) else None
    if column.iso is not None:
        return Kind.DATE
    sample = spread(present)
    if matches(sample, TRUTHS).all():
        return Kind.NUMBER if matches(pc.unique(present), TRUTHS).all() else Kind.TEXT
    if not matches(sample, r"\pN").any():
        return Kind.TEXT
    for kind, test in ((Kind.NUMBER, _look_like_numbers), (Kind.DATE, look_like_dates)):
        if test(sample).any() and _mostly(present, test):
            codes = kind is Kind.NUMBER and matches(pc.unique(present), _CODE).any()
            return Kind.TEXT if codes else kind
    _refuse_units(column, sample)
    return Kind.TEXT


def convert(column: Column, kind: Kind | None, *, stated: bool = False) -> Any:
    """A NumPy array of float64 or dates, or a pandas array of text."""
    if kind is Kind.TEXT:
        if column.model and not stated:
            _refuse_cut_zeros(column, column.model)
        missing = column.cells.origin.missing
        return to_pandas(without(column.text, missing if stated else (*MISSING, *missing)))
    if kind is Kind.DATE:
        return as_dates(column)
    return as_numbers(column, drop_unit=stated)


def narrow(parts: Sequence[Any]) -> list[Any]:
    """One column's values in several tables: as integers, if they are all whole and present."""
    whole = [_as_integers(part) if part.dtype == np.float64 else None for part in parts]
    return list(parts) if any(part is None for part in whole) else whole


def typed_columns(cells: Cells, fixed: Mapping[str, Kind]) -> Iterator[Any]:
    """The values of each column of a table that stands alone. It keeps only their text."""
    stated = {**stated_kinds(cells), **fixed}

    def typed(name: str) -> Any:
        column = Column(cells, name)
        kind = stated.get(name) or infer_kind(column)
        values = narrow([convert(column, kind, stated=name in stated)])[0]
        cells.forget_parsed(name, values)
        return values

    return replacing(typed, list(cells.columns), len(cells))


def _as_integers(numbers: Any) -> Any:
    if len(numbers) and not numbers[0].is_integer():
        return None
    whole = room_for(np.int64, len(numbers))
    with np.errstate(invalid="ignore"):
        whole[:] = numbers
    if not (whole == numbers).all():
        return None
    return whole if max(whole.max(initial=0), -whole.min(initial=0)) < _EXACT else None


def _holds_codes(column: Column, numbers: Any) -> bool:
    """Digits that would be lost as a number: zeros in front, or more than a float holds."""
    if (np.floor(numbers[:HEAD_ROWS]) < numbers[:HEAD_ROWS]).any():
        return False
    suspects = numbers >= _EXACT
    if is_text(column.raw) and (padded := flags(pc.starts_with(column.text, "0"))).any():
        suspects |= padded & flags(pc.greater(pc.binary_length(column.text), 2))
    return bool(suspects.any() and matches(column.text.filter(suspects), _CODE).any())


def _look_like_numbers(text: Text) -> Any:
    bare = undecorated(text)
    return fits(bare, ".") | fits(bare, ",")


def _mostly(present: Text, test: Any) -> bool:
    """Whether the cells that fail are slips, which `convert` reports, and not categories.

    Among few different numbers, a word that recurs is a category, as in 0, 1, 2, 3+.
    """
    tally = pc.value_counts(present)
    good, counts = test(tally.field("values")), tally.field("counts").to_numpy()
    kinds_good, kinds_bad = int(good.sum()), int((~good).sum())
    cells_good, cells_bad = int(counts[good].sum()), int(counts[~good].sum())
    return (
        not kinds_bad
        or (cells_bad == kinds_bad and cells_good > 1 and cells_bad <= max(1, cells_good / 10))
        or (kinds_good > _FEW and kinds_bad <= max(3, kinds_good / 10))
    )


def _refuse_cut_zeros(column: Column, model: Column) -> None:
    """A spreadsheet saves the code 02134 as 2134, which a model would take for a new category."""
    numeric = pc.ascii_is_decimal(column.text)
    if not numeric.true_count or pc.starts_with(column.text, "0").true_count:
        return
    codes = pc.unique(model.text)
    short = pc.ascii_ltrim(codes.filter(matches(codes, r"^0\d+$")), "0")
    if (cut := flags(pc.is_in(column.text, short)) & ~flags(pc.is_in(column.text, codes))).any():
        name = quoted(column.name)
        raise column.fault(
            cut,
            f"lacks the leading zeros that it has in {model.cells.origin.name}",
            "Spell the codes alike in both files",
            f"numbers = [{name}]",
            f"text = [{name}]",
        )


def _refuse_units(column: Column, sample: Text) -> None:
    if not matches(sample, rf"^[-+]?\d[\d.,]*{UNIT}").all():
        return
    if len(pc.unique(sample)) > min(_FEW, len(sample) / 2):
        name = quoted(column.name)
        raise column.fault(
            flags(column.present.is_valid()),
            "is a number with a unit",
            "Move the unit to the header",
            f"numbers = [{name}]",
            f"text = [{name}]",
        )
