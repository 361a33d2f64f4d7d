"""What `check` found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.metrics import TOLERANCE, ScoreName
from harness.scoring.leaderboard import Gain, Score


@dataclass(frozen=True)
class Comparison:
    name: str
    rows: int
    score: Score
    baseline: Score
    gains: Mapping[ScoreName, Gain]


@dataclass(frozen=True)
class Rehearsal:
    team: str
    test_rows: int
    comparisons: Sequence[Comparison] = ()
    """Empty for a file of predictions, which cannot be scored without test labels."""
    cutoff: float = 0.5
    train_share: float = 0.0
    repeat_gap: float = 0.0
    """The largest difference between the predictions of two fits."""
    seconds: float = 0.0
    seconds_allowed: float = 0.0
    note: str = ""
    log: str = ""

    @property
    def repeats(self) -> bool:
        return self.repeat_gap <= TOLERANCE
