"""Dates as people write them. A time with a zone becomes the same instant in UTC."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.tables.text import Text, as_text, matches

DATE_TYPE = "datetime64[us]"

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR = r"(?:[12]\d\d\d|9999)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_EITHER_ORDER = rf"\d\d?/\d\d?/(?:{_YEAR}|\d\d)|\d\d?-\d\d?-{_YEAR}"
_DATE = "|".join(
    (
        rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?",
        _EITHER_ORDER,
        rf"\d\d?\. ?\d\d?\. ?{_YEAR}|(?:[0-2]\d|3[01])\.(?:0\d|1[0-2])\.\d\d",
        rf"{_DAY}[-/. ]*{_MONTH}[-/, ]*(?:{_YEAR}|\d\d)",
        rf"{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",
    )
)
_TIME = (
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)? ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
)
_STAMP = (
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{_DATE})"
    rf"(?:(?:t|,? +)(?P<time>{re.sub(r'[(](?![?])', '(?:', _TIME)}))?$"
)


def iso_dates(text: Text) -> NDArray[np.datetime64] | None:
    """The fast way, for cells that are all in one ISO 8601 form; else None."""
    for stamp in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            text[:50].cast(stamp)
            return np.array(text.cast(stamp).to_numpy(zero_copy_only=False), DATE_TYPE)
        except pa.ArrowInvalid:
            continue
    return None


def look_like_dates(text: Text) -> NDArray[np.bool_]:
    return matches(text, _STAMP)


def either_order(text: Text) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The first two numbers of each date like 01/02/2024; NaN for other cells."""
    parts = pc.extract_regex(text, r"^(?:[A-Za-z]+,? )?(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]\d\d")
    first, second = (
        pc.struct_field(parts, name).cast(pa.float64()).to_numpy(zero_copy_only=False)
        for name in "ab"
    )
    dated = look_like_dates(text)
    return np.where(dated, first, np.nan), np.where(dated, second, np.nan)


def orders_shown(text: Text) -> set[str]:
    """The orders that some cell can only be read in."""
    first, second = either_order(text)
    only = {
        "day-first": (first > 12) & (second <= 12),
        "month-first": (second > 12) & (first <= 12),
    }
    return {order for order, cells in only.items() if cells.any()}


def parse_dates(text: Text, order: str) -> NDArray[np.datetime64]:
    """NaT where a cell is not a date. Days and times repeat, so each is parsed once."""
    stamps = text.dictionary_encode()
    parts = pc.extract_regex(stamps.dictionary, _STAMP)
    days = _each(pc.struct_field(parts, "date"), lambda day: _day(day, order), DATE_TYPE)
    times = _each(pc.struct_field(parts, "time"), _microseconds, "timedelta64[us]")
    return _by_row(days + times, stamps)


def certain_date(cell: str, order: str | None) -> np.datetime64:
    """NaT if it is no date, or may be either of two."""
    orders = [order] if order else ["day-first", "month-first"]
    readings = np.concatenate([parse_dates(as_text([cell]), each) for each in orders])
    found = np.unique(readings[~np.isnat(readings)])
    return np.datetime64(found[0] if len(found) == 1 else "NaT", "us")


def _each(text: Text, parse: Callable[[str], Any], dtype: str) -> NDArray[Any]:
    encoded = text.dictionary_encode()
    return _by_row(np.array([*map(parse, encoded.dictionary.to_pylist())], dtype), encoded)


def _by_row(values: NDArray[Any], encoded: Any) -> NDArray[Any]:
    """From one value for each different cell."""
    with_gap = np.append(values, np.array(None, values.dtype))
    return np.asarray(with_gap[encoded.indices.fill_null(-1).to_numpy()])


def _day(text: str, order: str) -> datetime | None:
    numbers = re.findall(r"\d+", text)
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    if named := re.search(_MONTH, text.lower()):
        month, day = _MONTHS.index(named[0][:3]) + 1, int(numbers[0])
    elif re.match(r"\d{4}", text) or (order == "month-first" and "." not in text):
        month, day = map(int, numbers)
    else:
        day, month = map(int, numbers)
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    try:
        return datetime(century + int(year), month, day)
    except ValueError:
        return None


def _microseconds(text: str) -> int | None:
    if not (time := re.fullmatch(_TIME, text.lower())):
        return 0
    hours, minutes, seconds = int(time[1]), int(time[2]), float((time[3] or "0").replace(",", "."))
    if hours > (12 if time[4] else 24) or minutes > 59 or seconds >= 61:
        return None
    if time[4]:
        hours = hours % 12 + 12 * (time[4] == "pm")
    zone = int(f"{time[5]}1") * (int(time[6]) * 60 + int(time[7] or 0)) if time[5] else 0
    return round(((hours * 60 + minutes - zone) * 60 + seconds) * 1e6)
