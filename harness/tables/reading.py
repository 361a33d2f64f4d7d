"""The settings that say how a file is spelled, where the file itself does not."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

LAYOUT_SETTINGS = ("encoding", "separator", "sheet", "header_row", "columns")
"""These describe one file. The others describe values, wherever they stand."""


class Reading(BaseModel):
    """Whatever is left unset is worked out from the file, or asked for."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    """Counted from 1; 0 says that there is none."""
    columns: tuple[str, ...] = ()
    """Names for the columns, in order, in place of the header's."""
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    missing: tuple[str, ...] = ()
    """Further spellings of a missing value."""
    text: tuple[str, ...] = ()
    """Columns that stay text, whatever they look like."""
    numbers: tuple[str, ...] = ()
    """Columns that are numbers, despite leading zeros or a unit."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError, ValueError:
            raise ValueError('Name an encoding such as "utf-8" or "cp1251".') from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator in ("tab", "\\t"):
            return "\t"
        if separator is None or (
            len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'
        ):
            return separator
        raise ValueError('Give one character, such as ";", or "tab".')

    @field_validator("missing", mode="before")
    @classmethod
    def _numbers_as_written(cls, values: Any) -> Any:
        """People write missing = [-999] without quotes."""
        if not isinstance(values, list | tuple):
            return values
        return tuple(str(value) if type(value) in (int, float) else value for value in values)


UNSTATED = Reading.model_construct()
"""No setting at all. Made without validation, whose first use costs more than a small table."""
