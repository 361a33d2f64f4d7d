"""Numbers as people write them: decimal commas, thousands, currency signs and percentages."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.tables.text import NOTHING, Text, flags, from_pandas, matches, rewrite, tidy

_EXPONENT = r"([eE][-+]?\d+)?"
_DIGITS = {
    ".": rf"(\d+|[1-9]\d{{0,2}}((,\d\d)*(,\d{{3}})+|([ ']\d{{3}})+))(\.\d*)?{_EXPONENT}|\.\d+",
    ",": rf"(\d+|[1-9]\d{{0,2}}((\.\d{{3}})+|([ ']\d{{3}})+))(,\d+)?{_EXPONENT}|,\d+",
}
_PATTERN = {mark: rf"^[-+]?({digits})$" for mark, digits in _DIGITS.items()}
_CURRENCY = r"(R\$|US\$|\p{Sc})"
_DECORATIONS = (
    (rf"^([-+(]?){_CURRENCY} ?", r"\1"),
    (rf" ?({_CURRENCY}|%)(\)?)$", r"\3"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
)
_TYPOGRAPHY = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
UNIT = (
    r" ?([kmµ]?g|[kcmµ]?m|m[lL]|lbs?|oz|ft|in|mi|km/h|mph|m?s|secs?|mins?|h|hrs?|[kM]?Wh?|[KMG]B"
    r"|°[CF]?|Hz|[hk]?Pa|mmHg|bpm|USD|EUR|GBP)$"
)


def plain_numbers(text: Text) -> NDArray[np.float64] | None:
    """The fast way, for cells that are all written as a program would; else None."""
    try:
        # Arrow is slow to fail, so a few cells are tried first.
        text[:50].cast(pa.float64())
        return np.array(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def undecorated(text: Text) -> Text:
    """Only the sign, digits and marks of what may be numbers."""
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        text = rewrite(text, _plain_characters)
    if matches(text, r"[^\d.,eE+-]|-$").any():
        for pattern, replacement in _DECORATIONS:
            text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def fits(text: Text, mark: str) -> NDArray[np.bool_]:
    """Which undecorated cells are numbers with this decimal mark."""
    return matches(text, _PATTERN[mark])


def marks_shown(text: Text) -> set[str]:
    """The decimal marks that some undecorated cell can only be read with."""
    point, comma = fits(text, "."), fits(text, ",")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def parse_numbers(text: Text, mark: str) -> NDArray[np.float64]:
    """NaN where a cell is not a number. A percent sign is passed over."""
    bare = undecorated(text)
    bare = pc.if_else(fits(bare, mark), bare, NOTHING)
    for thousands in " '" + (".,".replace(mark, "")):
        bare = pc.replace_substring(bare, thousands, "")
    bare = pc.replace_substring(bare, ",", ".")
    return np.array(bare.cast(pa.float64()).to_numpy(zero_copy_only=False))


def is_percentage(text: Text) -> NDArray[np.bool_]:
    return flags(pc.match_substring(text, "%"))


def to_numbers(cells: pd.Series[Any]) -> NDArray[np.float64]:
    """Small numbers, such as probabilities, where a comma can only be the decimal mark.

    NaN where a cell is not a number.
    """
    text = tidy(from_pandas(cells))
    if (plain := plain_numbers(text)) is not None:
        return plain
    numbers = parse_numbers(pc.replace_substring(text, ",", "."), ".")
    return np.where(is_percentage(text), numbers / 100, numbers)


def _plain_characters(cell: str) -> str:
    """Full-width digits become ordinary ones, but a square or a fraction must not."""
    return "".join(
        unicodedata.normalize("NFKC", character) if "\uff00" < character < "\uff5f" else character
        for character in cell.translate(_TYPOGRAPHY)
    )
