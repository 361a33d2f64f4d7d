"""What a search found: the record behind the tune command's text and page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from harness.metrics import ScoreName
from harness.worker.tuning.trial import Plain, State


@dataclass(frozen=True)
class Attempt:
    """One trial, as people read it."""

    number: int
    """From 1."""
    state: State
    """A stopped trial trailed the best one, and was not fitted on the remaining folds."""
    score: float | None
    """On the score's own scale. For a stopped trial an estimate; None for a failed one."""
    best_so_far: float | None
    """The best complete score up to here, the defaults' included."""
    folds: int
    """How many folds it was scored on."""
    params: Mapping[str, Plain]
    """As drawn. In a conditional space, trials differ in their names."""
    message: str
    """Why it failed. Team's text."""


@dataclass(frozen=True)
class Parameter:
    name: str
    scale: Literal["linear", "log", "category"]
    importance: float | None
    """Its share, from 0 to 1. None where the trials do not tell."""


@dataclass(frozen=True)
class Search:
    team: str
    rank_by: ScoreName
    folds: str
    """Such as "5 stratified folds"."""
    rows: int
    default_score: float | None
    """None where build() cannot be called without arguments."""
    tuned_score: float
    best_number: int | None
    """The winning trial; None where the defaults won."""
    line: str
    """The call to paste, such as `build(alpha=0.31)`."""
    attempts: tuple[Attempt, ...]
    parameters: tuple[Parameter, ...]
    """The most important first."""
    cut_short: bool
