"""Where the bars inside a table's rows go, as percentages of their width."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.scoring.leaderboard import Gain


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def place(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{100 * min(max(share, 0), 1):.1f}%"


def gain_scale(gains: Sequence[Gain]) -> Scale:
    """A scale with zero on it, on which one wild entry does not flatten all the others."""
    high = max([0.0, *(gain.high for gain in gains)])
    lows = sorted((gain.low for gain in gains), reverse=True) or [0.0]
    typical = lows[(len(lows) - 1) // 2]
    return Scale(min(0.0, max(lows[-1], min(-high, 2 * typical))), high)
