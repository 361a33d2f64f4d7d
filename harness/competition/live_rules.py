"""The [live] table of competition.toml."""

from datetime import UTC, date, datetime, tzinfo
from typing import Annotated, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Field, model_validator

from harness.competition.section import Section
from harness.errors import did_you_mean


def parse_moment(typed: object) -> datetime:
    """A date, a time and a zone: an offset, or a place whose clock changes are then followed."""
    text = typed.isoformat() if isinstance(typed, date) else str(typed).strip()
    clock, _, place = text.rpartition(" ")
    if not (clock and place[:1].isalpha()):
        clock, place = text, ""
    try:
        moment = datetime.fromisoformat(clock)
    except ValueError:
        raise ValueError(f'"{text}" is not a date and time. {_spelling()}') from None
    if ":" not in clock:
        raise ValueError(f'"{text}" has no time of day. {_spelling(f"{moment:%Y-%m-%d} 23:59")}')
    spelling = _spelling(f"{moment:%Y-%m-%d %H:%M}")
    if not place and not moment.tzinfo:
        raise ValueError(f'"{text}" has no time zone. {spelling}')
    if place and moment.tzinfo:
        raise ValueError(f'"{text}" has two time zones. {spelling}')
    if not place:
        return moment
    # EST and the like are also names of zones, but of zones that ignore summer time.
    places = [name for name in available_timezones() if "/" in name] + ["UTC"]
    if place not in places:
        hint = did_you_mean(place, places)
        raise ValueError(f'"{place}" is not a time zone of the form Area/City.{hint} {spelling}')
    moment = moment.replace(tzinfo=ZoneInfo(place))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(
            f'"{text}" is skipped or repeated when the clocks change. '
            f'Give its offset instead, as in "{moment.isoformat(" ", "minutes")}".'
        )
    return moment


def _spelling(clock: str = "2030-03-01 23:59") -> str:
    return f'Write it as "{clock} America/New_York", "{clock} UTC" or "{clock}-05:00".'


Moment = Annotated[datetime, BeforeValidator(parse_moment)]


class LiveRules(Section):
    opens: Moment | None = None
    deadline: Moment | None = None
    daily_quota: int = Field(5, ge=1)
    daily_attempts: int | None = Field(None, ge=1)
    upload_mb: float = Field(50, gt=0, le=100)
    decimals: int = Field(3, ge=1, le=5)
    ladder: bool = False

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.opens and self.deadline and self.deadline <= self.opens:
            raise ValueError("deadline is not after opens. Correct one of them.")
        if self.attempts < self.daily_quota:
            raise ValueError(
                f"daily_attempts ({self.daily_attempts}) is below daily_quota "
                f"({self.daily_quota}), but every scored entry is also an attempt. Raise it."
            )
        return self

    @property
    def attempts(self) -> int:
        """The cap on attempts. Left unset, it stays well above a raised quota."""
        return self.daily_attempts or 4 * self.daily_quota

    @property
    def zone(self) -> tzinfo:
        """Where a day of quota begins, and how times are shown."""
        moment = self.deadline or self.opens
        return moment.tzinfo if moment and moment.tzinfo else UTC

    @property
    def upload_bytes(self) -> int:
        return int(self.upload_mb * 2**20)

    def spell(self, timestamp: float) -> str:
        moment = datetime.fromtimestamp(timestamp, self.zone)
        return moment.strftime("%Y-%m-%d %H:%M:%S %Z" if moment.second else "%Y-%m-%d %H:%M %Z")
