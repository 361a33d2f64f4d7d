"""A finished trial, as it leaves the sandbox and as a resumed search gets it back."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from harness.metrics import ScoreName

type Plain = bool | int | float | str | None
type State = Literal["complete", "stopped", "failed"]

DEFAULTS = -1
"""The number under which build's own defaults compete."""


@dataclass(frozen=True)
class Trial:
    number: int
    params: dict[str, Plain] = field(default_factory=dict)
    distributions: dict[str, str] = field(default_factory=dict)
    """In Optuna's JSON."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """What search_space made of the parameters, in readable form."""
    line: str = "build()"
    state: State = "failed"
    loss: float | None = None
    """The mean over folds; lower is better. For a stopped trial, an estimate."""
    folds: int = 0
    message: str = ""

    @property
    def drawn(self) -> dict[str, Any] | None:
        """What a fit job needs to make the same arguments again."""
        return None if self.number == DEFAULTS else {"number": self.number, "params": self.params}

    def ended(
        self, state: State, loss: float | None = None, folds: int = 0, message: str = ""
    ) -> Trial:
        return replace(self, state=state, loss=loss, folds=folds, message=message)

    def beats(self, other: Trial | None) -> bool:
        """A tie goes to the earlier trial, and so to the defaults."""
        if self.state != "complete" or self.loss is None:
            return False
        return other is None or other.loss is None or self.loss < other.loss


def best_of(trials: list[Trial]) -> Trial | None:
    best = None
    for trial in trials:
        if trial.beats(best):
            best = trial
    return best


def on_own_scale(rank_by: ScoreName, loss: float | None) -> float | None:
    return 1 - loss if rank_by == "auc" and loss is not None else loss
