"""Each team's points, from a published ranking and the [grades] rule."""

from collections.abc import Collection
from dataclasses import dataclass

from pydantic import BaseModel

from harness.competition.grade_rules import GradeRules
from harness.courses.stored import Stored
from harness.records import Status

PARTS = ("runs", "beats_log_loss", "beats_error", "lowest_error", "late_penalty")


class Result(BaseModel):
    team: str
    status: Status
    message: str = ""
    rank: int | None
    log_loss: float | None
    error: float | None
    beats_baseline: dict[str, bool]


class Ranking(Stored):
    """The part of leaderboard.json that grades rest on."""

    scored: str
    winners: dict[str, list[str]]
    entries: list[Result]


@dataclass(frozen=True)
class Grade:
    result: Result
    parts: dict[str, float]
    """By the names in PARTS. The penalty is negative."""
    late: bool

    @property
    def points(self) -> float:
        # Gradebooks keep two decimals.
        return round(sum(self.parts.values()), 2)

    def feedback(self) -> str:
        words = {
            "runs": "for running",
            "beats_log_loss": "for beating the baseline's log-loss",
            "beats_error": "for beating the baseline's error",
            "lowest_error": "extra for the lowest error",
            "late_penalty": "off for lateness",
        }
        earned = [f"{abs(value):g} {words[part]}" for part, value in self.parts.items() if value]
        reason = f"No points (status: {self.result.status}). {self.result.message}"
        return "; ".join(earned) or reason.rstrip()


def grade_teams(ranking: Ranking, rules: GradeRules, late: Collection[str]) -> list[Grade]:
    winners = ranking.winners.get("error", [])
    sharers = len(winners) if rules.ties == "split" else 1
    grades = []
    for result in ranking.entries:
        ran = result.status is Status.OK
        parts = {
            "runs": rules.runs * ran,
            "beats_log_loss": rules.beats_log_loss * result.beats_baseline.get("log_loss", False),
            "beats_error": rules.beats_error * result.beats_baseline.get("error", False),
            "lowest_error": round(rules.lowest_error / sharers, 2) if result.team in winners else 0,
        }
        penalty = min(rules.late_penalty, sum(parts.values())) if result.team in late else 0
        grades.append(Grade(result, parts | {"late_penalty": 0 - penalty}, result.team in late))
    return grades
