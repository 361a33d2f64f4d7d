"""How well an entry's predictions do on each split, and what the difference between them means."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness import metrics
from harness.analysis.explanation import ClassReport, SplitName, SplitReport
from harness.metrics import Floats
from harness.sample import Sample

_SMALL_GAP, _LARGE_GAP = 0.02, 0.05


@dataclass(frozen=True)
class Predicted:
    name: SplitName
    description: str
    labels: NDArray[np.int64]
    predictions: Floats
    groups: NDArray[np.int64] | None = None


def split_report(
    split: Predicted, *, cutoff: float, train_share: float, negative: str, positive: str
) -> SplitReport:
    y, p = split.labels, split.predictions
    counts, baseline = metrics.confusion(y, p, cutoff), np.full(len(y), train_share)
    tn, fp = counts.true_negatives, counts.false_positives
    fn, tp = counts.false_negatives, counts.true_positives
    return SplitReport(
        name=split.name,
        description=split.description,
        rows=len(y),
        log_loss=metrics.log_loss(y, p),
        error=metrics.error(y, p, cutoff),
        auc=metrics.auc(y, p),
        brier=metrics.brier(y, p),
        balanced_error=metrics.balanced_error(y, p, cutoff),
        baseline_log_loss=metrics.log_loss(y, baseline),
        baseline_error=metrics.error(y, baseline, cutoff),
        confusion=counts,
        classes=(_class_report(negative, tn, fp, fn, tp), _class_report(positive, tp, fn, fp, tn)),
        curves=metrics.curves(y, p, cutoff, publishable=split.name == "test"),
    )


def _class_report(name: str, found: int, missed: int, mistaken: int, rejected: int) -> ClassReport:
    def share(part: int, rest: int) -> float | None:
        return part / (part + rest) if part + rest else None

    return ClassReport(
        name=name,
        rows=found + missed,
        precision=share(found, mistaken),
        recall=share(found, missed),
        specificity=share(rejected, mistaken),
        f1=share(2 * found, missed + mistaken),
    )


def overfitting(train: SplitReport, held_out: SplitReport, rows: Predicted) -> str:
    """`rows` are the held-out ones, whose number decides how much of a gap may be luck."""
    if train.auc is None or held_out.auc is None:
        return "Overfitting cannot be judged by AUC, because the held-out rows hold one class."
    gap = train.auc - held_out.auc
    influence = metrics.row_losses("auc", rows.labels, rows.predictions, 0.5)
    error = Sample(len(influence), rows.groups).standard_error(influence)
    # In cross-validation both scores are of the same rows, so the luck of the sample cancels.
    luck = 2 * error if rows.name == "validation" else 0
    scores = f"AUC is {train.auc:.3f} on training rows and {held_out.auc:.3f} on held-out rows"
    if gap <= _SMALL_GAP:
        word = f"No sign of overfitting: {scores}."
    elif gap <= luck:
        word = f"No clear overfitting: {scores}, but with so few held-out rows that may be luck."
    elif gap <= _LARGE_GAP:
        word = f"Mild overfitting: {scores}. Report the held-out scores."
    else:
        word = (
            f"The model overfits: {scores}. Report the held-out scores, and try fewer columns, a "
            "simpler model or a stronger penalty."
        )
    if held_out.log_loss >= held_out.baseline_log_loss - metrics.TOLERANCE:
        word += " On held-out rows its log-loss does not beat the baseline's."
    return word
