"""What competition.toml may say."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from harness.competition.data_rules import DataRules
from harness.competition.grade_rules import GradeRules
from harness.competition.live_rules import LiveRules
from harness.competition.section import Section
from harness.metrics import ScoreName

FORMAT = 1
MAX_SECONDS = 1_000_000


class ScoringRules(Section):
    rank_by: ScoreName = "log_loss"
    cutoff: Annotated[float, Field(ge=0, le=1)] | Literal["prevalence"] = 0.5


class LimitRules(Section):
    seconds: float = Field(120, gt=0, le=MAX_SECONDS)
    memory_mb: int = Field(4096, gt=0, le=100_000_000)


class TuningRules(Section):
    trials: int = Field(0, ge=0)
    folds: int = Field(5, ge=2)
    seconds: float = Field(600, gt=0, le=MAX_SECONDS)
    group: str | None = None
    time: str | None = None


class Rules(Section):
    format: int = Field(FORMAT, ge=1, le=FORMAT)
    title: str = "Competition"
    seed: int = Field(0, ge=0, lt=2**32)
    data: DataRules
    scoring: ScoringRules = Field(default_factory=ScoringRules.model_construct)
    limits: LimitRules = Field(default_factory=LimitRules.model_construct)
    tuning: TuningRules = Field(default_factory=TuningRules.model_construct)
    grades: GradeRules = Field(default_factory=GradeRules.model_construct)
    live: LiveRules = Field(default_factory=LiveRules.model_construct)


@dataclass(frozen=True)
class Competition:
    folder: Path
    """Absolute, with links resolved."""
    rules: Rules

    @property
    def submissions(self) -> Path:
        return self.folder / "submissions"

    @property
    def cache(self) -> Path:
        return self.folder / ".harness"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    def published(self, *, final: bool) -> Path:
        return self.folder / ("leaderboard-final" if final else "leaderboard")
