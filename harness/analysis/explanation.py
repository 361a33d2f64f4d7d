"""What `harness explain` finds, as plain values. It holds nothing about any one row."""

from dataclasses import dataclass
from typing import Any, Literal

from harness.metrics import Confusion, Curves
from harness.models.summary import Summary

SplitName = Literal["train", "cross-validation", "validation", "test"]


@dataclass(frozen=True)
class ClassReport:
    """One class against the other. A rate is None where it would divide by zero."""

    name: str
    rows: int
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None


@dataclass(frozen=True)
class SplitReport:
    name: SplitName
    description: str
    """Such as "5 stratified folds" or "public test rows"."""
    rows: int
    log_loss: float
    error: float
    auc: float | None
    brier: float
    balanced_error: float
    baseline_log_loss: float
    baseline_error: float
    confusion: Confusion
    classes: tuple[ClassReport, ...]
    """The negative class, then the positive."""
    curves: Curves | None
    """ROC, calibration and error along the cutoff. None where the rows are too few."""


@dataclass(frozen=True)
class Importance:
    column: str
    increase: float
    """How much held-out log-loss rises when the column is shuffled."""
    standard_error: float


@dataclass(frozen=True)
class Dropped:
    """A column that DropCollinear left out."""

    column: str
    vif: float | None
    reason: Literal["high VIF", "exactly collinear", "constant"]


@dataclass(frozen=True)
class Step:
    """A step of ForwardSelect. The first is the intercept alone, which has no gain."""

    column: str
    aic: float
    gain: float | None


@dataclass(frozen=True)
class Explanation:
    team: str
    title: str
    target: str
    positive: str
    negative: str
    cutoff: float
    baseline_probability: float
    baseline_says_yes: bool
    params: dict[str, Any]
    splits: tuple[SplitReport, ...]
    """Train, then the held-out rows, then test if asked for. A prediction file has only test."""
    overfitting: str
    """A plain word on training rows against held-out ones; empty for a prediction file."""
    importances: tuple[Importance, ...]
    """Largest first."""
    logistic: Summary | None
    notes: tuple[str, ...]
    """What could not be worked out for this entry, and why."""
    dropped: tuple[Dropped, ...] = ()
    path: tuple[Step, ...] = ()
