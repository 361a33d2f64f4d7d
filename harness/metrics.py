"""Scores and curves as plain functions of 0/1 labels `y` and probabilities `p`."""

import math
import sys
from dataclasses import dataclass
from typing import Literal

lazy import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
ScoreName = Literal["log_loss", "error", "auc", "brier", "balanced_error"]

SCORE_WORDS: dict[ScoreName, str] = {
    "log_loss": "log-loss",
    "error": "error",
    "auc": "AUC",
    "brier": "Brier",
    "balanced_error": "balanced error",
}
# An intercept-only fit lands a rounding error above the training share. With the cutoff at that
# share, it would otherwise flip from saying no to everyone to saying yes.
TOLERANCE = 1e-9
FEWEST_ROWS_IN_BIN = 20
FEWEST_OF_CLASS_IN_BIN = 3
# Fixed, because an edge taken from the predictions would be some row's prediction.
_GRID = [step / 1000 for step in (*range(1, 10), *range(10, 991, 10), *range(991, 1000))]


@dataclass(frozen=True)
class Confusion:
    true_negatives: int
    false_positives: int
    false_negatives: int
    true_positives: int

    @property
    def negatives(self) -> int:
        return self.true_negatives + self.false_positives

    @property
    def positives(self) -> int:
        return self.false_negatives + self.true_positives


@dataclass(frozen=True)
class Curves:
    """ROC, error along the cutoff and calibration, all from the same coarse bins."""

    cutoffs: tuple[float, ...]
    """The bins' edges, from 0 (yes to every row) to 1 (no to every row)."""
    false_positive_rate: tuple[float, ...]
    true_positive_rate: tuple[float, ...]
    error: tuple[float, ...]
    """This and the two rates have one value per cutoff."""
    predicted: tuple[float, ...]
    observed: tuple[float, ...]
    rows: tuple[int, ...]
    """Per bin: the mean probability, the share of positives, and the number of rows."""


def says_yes(p: ArrayLike, cutoff: float) -> NDArray[np.bool_]:
    return np.asarray(p, dtype=np.float64) > cutoff + TOLERANCE


def confusion(y: ArrayLike, p: ArrayLike, cutoff: float) -> Confusion:
    positive, yes = np.asarray(y, dtype=bool), says_yes(p, cutoff)
    hits, positives, called = (int(np.count_nonzero(a)) for a in (positive & yes, positive, yes))
    return Confusion(len(yes) - positives - called + hits, called - hits, positives - hits, hits)


def log_loss(y: ArrayLike, p: ArrayLike) -> float:
    return _mean_in_any_order(row_losses("log_loss", y, p, 0.5))


def brier(y: ArrayLike, p: ArrayLike) -> float:
    return _mean_in_any_order(row_losses("brier", y, p, 0.5))


def error(y: ArrayLike, p: ArrayLike, cutoff: float) -> float:
    counts = confusion(y, p, cutoff)
    return (counts.false_positives + counts.false_negatives) / (counts.negatives + counts.positives)


def balanced_error(y: ArrayLike, p: ArrayLike, cutoff: float) -> float:
    """The mean of the error rates of the classes that are present."""
    counts = confusion(y, p, cutoff)
    if not (pairs := counts.negatives * counts.positives):
        return error(y, p, cutoff)
    # One division of whole numbers, so that equal scores are equal floats.
    wrong = counts.false_positives * counts.positives + counts.false_negatives * counts.negatives
    return wrong / (2 * pairs)


def auc(y: ArrayLike, p: ArrayLike) -> float | None:
    """None where the rows hold one class."""
    negatives, positives = _sorted_by_class(y, p)
    pairs = len(negatives) * len(positives)
    return int(_twice_below(positives, negatives).sum()) / (2 * pairs) if pairs else None


def loss(name: ScoreName, y: ArrayLike, p: ArrayLike, cutoff: float) -> float:
    """A score turned so that lower is better: 1 - AUC, which is 0.5 on rows of one class."""
    match name:
        case "log_loss":
            return log_loss(y, p)
        case "brier":
            return brier(y, p)
        case "error":
            return error(y, p, cutoff)
        case "balanced_error":
            return balanced_error(y, p, cutoff)
        case "auc":
            area = auc(y, p)
            return 0.5 if area is None else 1 - area


def row_losses(name: ScoreName, y: ArrayLike, p: ArrayLike, cutoff: float) -> Floats:
    """Values whose mean is `loss`, and whose covariance over n is that of the loss.

    AUC and balanced error are not means over rows, so each row gets its influence on the score.
    For AUC that gives DeLong's covariance.
    """
    positive, chance = np.asarray(y, dtype=bool), np.asarray(p, dtype=np.float64)
    match name:
        case "log_loss":
            epsilon = sys.float_info.epsilon
            chance_of_truth = np.abs(~positive - chance).clip(epsilon, 1 - epsilon)
            surprise: Floats = -np.log(chance_of_truth)
            return surprise
        case "brier":
            squares: Floats = np.square(chance - positive)
            return squares
        case "error":
            wrong: Floats = (says_yes(chance, cutoff) != positive).astype(np.float64)
            return wrong
        case "balanced_error":
            wrong = row_losses("error", positive, chance, cutoff)
            return _influence(positive, wrong, weight=0.5) if _has_both(positive) else wrong
        case "auc":
            if not _has_both(positive):
                return np.full(len(chance), 0.5)
            return _influence(positive, _misordered_shares(positive, chance), weight=1.0)


def curves(
    y: ArrayLike, p: ArrayLike, cutoff: float, *, most_bins: int = 20, publishable: bool = True
) -> Curves | None:
    """None where the rows hold one class or do not fill two bins.

    A team knows its own predictions, and so which rows are in a bin. Every publishable bin
    therefore holds many rows and some of each class. That stays so after subtracting the confusion
    matrix, because each side of the cutoff is binned on its own.
    """
    by_class = _sorted_by_class(y, p)
    cutoff = min(max(cutoff, 0.0), 1.0)
    edges = [0.0, *sorted({cutoff, *_GRID}), 1.0]
    limits = np.array([-np.inf, *edges[1:-1], np.inf]) + TOLERANCE
    below = np.array([values.searchsorted(limits, "right") for values in by_class])
    fewest, of_class = (FEWEST_ROWS_IN_BIN, FEWEST_OF_CLASS_IN_BIN) if publishable else (5, 0)
    fewest = max(fewest, math.ceil(below[:, -1].sum() / most_bins))
    middle, counts = edges.index(cutoff, 1), below.T.tolist()
    left = _bin_ends(counts, 0, middle, fewest, of_class)
    right = _bin_ends(counts, middle, len(edges) - 1, fewest, of_class)
    inner = [*left, *right][:-1]
    if not inner or not below[:, -1].all():
        return None
    kept = [0, *inner, len(edges) - 1]
    negatives, positives = below[:, kept]
    rows = np.diff(negatives + positives)
    sums = sum(
        np.diff(np.append(0.0, values.cumsum())[ends])
        for values, ends in zip(by_class, (negatives, positives), strict=True)
    )

    def plain(values: Floats, decimals: int = 4) -> tuple[float, ...]:
        return tuple(values.round(decimals).tolist())

    return Curves(
        cutoffs=tuple(edges[index] for index in kept),
        false_positive_rate=plain(1 - negatives / negatives[-1]),
        true_positive_rate=plain(1 - positives / positives[-1]),
        error=plain((negatives[-1] - negatives + positives) / rows.sum()),
        predicted=plain(sums / rows, 3),
        observed=plain(np.diff(positives) / rows),
        rows=tuple(rows.tolist()),
    )


def _bin_ends(
    below: list[list[int]], first: int, last: int, fewest: int, of_class: int
) -> list[int]:
    """The edges at which full bins end. What is left over joins the last bin."""
    ends, start = [], first
    for end in range(first + 1, last + 1):
        negatives, positives = below[end][0] - below[start][0], below[end][1] - below[start][1]
        if negatives + positives >= fewest and min(negatives, positives) >= of_class:
            ends.append(start := end)
    return [*ends[:-1], last] if ends else []


def _mean_in_any_order(values: Floats) -> float:
    # Two entries that make the same mistakes on different rows must tie to the last bit.
    values.sort()
    return float(values.mean())


def _has_both(positive: NDArray[np.bool_]) -> bool:
    return bool(positive.any() and not positive.all())


def _sorted_by_class(y: ArrayLike, p: ArrayLike) -> tuple[Floats, Floats]:
    positive, chance = np.asarray(y, dtype=bool), np.asarray(p, dtype=np.float64)
    return np.sort(chance.compress(~positive)), np.sort(chance.compress(positive))


def _twice_below(values: Floats, others: Floats) -> NDArray[np.intp]:
    """For each value, two for each of the sorted others below it and one for each equal to it."""
    return others.searchsorted(values, "left") + others.searchsorted(values, "right")


def _misordered_shares(positive: NDArray[np.bool_], chance: Floats) -> Floats:
    """For each row, the share of the other class that is on the wrong side of it."""
    order = chance.argsort()
    negatives, positives = order.compress(~positive[order]), order.compress(positive[order])
    low, high = chance[negatives], chance[positives]
    shares = np.empty(len(chance))
    shares[negatives] = _twice_below(low, high) / (2 * len(high))
    shares[positives] = 1 - _twice_below(high, low) / (2 * len(low))
    return shares


def _influence(positive: NDArray[np.bool_], values: Floats, weight: float) -> Floats:
    """Row values for a score that averages two class means, each moving it by `weight`."""
    rows, score = len(values), 0.0
    spread = np.empty(rows)
    for members in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        own, size = values[members], len(members)
        score += float(own.mean()) / 2
        stretch = math.sqrt(rows * (rows - 1) / (size * max(size - 1, 1)))
        spread[members] = weight * stretch * (own - own.mean())
    return spread + score
