"""The settings that say how a file is spelled, where the file itself does not."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Reading(BaseModel):
    """Whatever is left unset is worked out from the file, or asked for."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    encoding: str | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    sheet: str | None = None
    header_row: int | None = Field(None, ge=0)
    """Counted from 1; 0 says that there is none."""
    columns: tuple[str, ...] = ()
    """Names for the columns, in order, in place of the header's."""
    missing: tuple[str, ...] = ()
    """Further spellings of a missing value."""
    text: tuple[str, ...] = ()
    """Columns that stay text, whatever they look like."""
