"""The [grades] table of competition.toml."""

from typing import Literal

from pydantic import Field

from harness.competition.section import Section


class GradeRules(Section):
    runs: float = Field(6, ge=0)
    beats_log_loss: float = Field(2, ge=0)
    beats_error: float = Field(2, ge=0)
    lowest_error: float = Field(1, ge=0)
    """Extra credit: it is no part of the points possible."""
    ties: Literal["split", "full"] = "split"
    late_penalty: float = Field(0, ge=0)
    assignment: str | None = None
    """The gradebook's column. The competition's title by default."""
    roster: str | None = None
    aliases: bool = False

    @property
    def possible(self) -> float:
        return self.runs + self.beats_log_loss + self.beats_error
