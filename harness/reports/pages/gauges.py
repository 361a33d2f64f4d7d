"""Where the bars inside a table's rows go, as percentages of their width."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from harness.scoring.leaderboard import Gain

WILD = 3
"""How many times the best gain, or the usual loss, an entry may lose and still be on the scale."""


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def place(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{100 * min(max(share, 0), 1):.1f}%"


def gain_scale(gains: Sequence[Gain]) -> Scale:
    """A scale with zero on it. It leaves out a wild entry that would flatten all the others."""
    high = max([0.0, *(gain.high for gain in gains)])
    # Where positives are rare, most entries have the baseline's very error, and so set no scale.
    typical = median_high([gain.low for gain in gains if gain.value] or [0.0])
    fence = -WILD * max(high, -typical)
    return Scale(min([0.0, *(gain.low for gain in gains if gain.value >= fence)]), high)
