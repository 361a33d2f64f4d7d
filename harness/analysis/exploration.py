"""What `harness explore` found, as plain values. Dates count days since 1970."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

Kind = Literal["number", "date", "category"]
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class ClassCount:
    """One value of the target, as the training table spells it."""

    name: str
    rows: int
    share: float
    positive: bool


@dataclass(frozen=True)
class Moments:
    mean: float | None = None
    sd: float | None = None


@dataclass(frozen=True)
class Shift:
    """How one column of other rows differs from that of the labelled rows."""

    gap: float
    """From 0 to 1: the largest difference in the share of rows at a level, or up to a value."""
    clear: bool
    """More than chance would give in any of the columns."""
    missing_share: float
    mean: float | None
    unseen_share: float | None
    """For a category: the share of rows at a level that no labelled row has."""


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    kind: Kind
    missing: int
    missing_share: float
    distinct: int
    strength: float
    """How much the column alone tells about the class, from 0 to 1 (Cramér's V, less chance)."""
    overall: Moments
    negative: Moments
    positive: Moments
    shifts: dict[str, Shift]
    """By the name of a comparison."""
    vif: float | None = None
    collinear: bool = False
    """Other columns give it exactly, so its VIF is infinite and left as None."""


@dataclass(frozen=True)
class Group:
    """The rows at one level of a category, or in one bin of a number."""

    label: str
    negatives: int
    positives: int
    positive_rate: float | None
    others: dict[str, int]
    """Rows by the name of a comparison."""
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    """These three are for bins. A bin of one value has that value for each."""

    @property
    def rows(self) -> int:
        return self.negatives + self.positives


@dataclass(frozen=True)
class LogisticCurve:
    """The log-odds of the positive class are intercept + slope * value."""

    intercept: float
    slope: float


@dataclass(frozen=True)
class ColumnDetail:
    name: str
    kind: Kind
    groups: tuple[Group, ...]
    """Bins in order, or levels with the commonest first and the rarest pooled."""
    missing: Group | None
    curve: LogisticCurve | None = None
    """None for a category, a constant, or a number that separates the classes."""


@dataclass(frozen=True)
class Correlations:
    """Pearson's, over the rows where both are known. The last name is the target, as 0/1."""

    names: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]


@dataclass(frozen=True)
class Comparison:
    """Whether a model can tell the labelled rows from other rows by their features."""

    name: str
    """Either "test" or "unlabelled"."""
    rows: int
    auc: float | None
    """None where either side has too few rows."""
    differs: bool
    verdict: str


@dataclass(frozen=True)
class Exploration:
    title: str
    target: str
    positive_name: str
    negative_name: str
    rows: int
    positives: int
    classes: tuple[ClassCount, ...]
    columns: tuple[ColumnSummary, ...]
    """Every column, in the table's order."""
    details: tuple[ColumnDetail, ...]
    """The strongest columns, strongest first, or those asked for."""
    correlations: Correlations
    """Of up to 30 numbers and dates: the detailed ones, then the strongest."""
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]
    """What was left out or worked out from a sample."""
    format: int = 1


def value_text(value: float, kind: Kind) -> str:
    if kind != "date":
        return f"{value:z.12g}"
    # A round edge may lie past a placeholder such as 9999-12-31.
    first, last = ((limit - _EPOCH).days for limit in (datetime.min, datetime.max))
    moment = _EPOCH + timedelta(seconds=round(min(max(value, first), last) * 86_400))
    return str(moment).removesuffix(" 00:00:00")
