"""One set of predictions: its scores, and its gains over the baseline."""

from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import metrics
from harness.metrics import TOLERANCE, Floats, ScoreName
from harness.sample import CONFIDENCE, NO_ERROR, Sample
from harness.scoring.leaderboard import HEADLINE_SCORES, Gain, Score

_STANDARD_ERRORS = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def resolve_cutoff(cutoff: float | Literal["prevalence"], train_share: float) -> float:
    return float(train_share if cutoff == "prevalence" else cutoff)


def score(labels: ArrayLike, predictions: ArrayLike, cutoff: float) -> Score:
    y, p = np.asarray(labels, dtype=bool), np.asarray(predictions, dtype=np.float64)
    return Score(
        log_loss=metrics.log_loss(y, p),
        error=metrics.error(y, p, cutoff),
        auc=metrics.auc(y, p),
        brier=metrics.brier(y, p),
        balanced_error=metrics.balanced_error(y, p, cutoff),
    )


def hard_predictions_note(predictions: Floats) -> str:
    if ((predictions != 0) & (predictions != 1)).any():
        return ""
    return (
        "Every prediction is exactly 0 or 1, so each miss costs 36 in log-loss. "
        "Return probabilities, not classes."
    )


class Scorer:
    """Scores any number of predictions on the same rows, against the same baseline."""

    def __init__(
        self,
        labels: ArrayLike,
        train_share: float,
        cutoff: float,
        decimals: int | None = None,
        groups: NDArray[np.int64] | None = None,
    ) -> None:
        self.labels = np.asarray(labels, dtype=bool)
        self.sample = Sample(len(self.labels), groups)
        self.cutoff, self.decimals = cutoff, decimals
        self.rounding = 0.0 if decimals is None else 10.0**-decimals
        constant = np.full(len(self.labels), train_share)
        self.baseline = self.score(constant)
        self._baseline_losses = {name: self.row_losses(name, constant) for name in HEADLINE_SCORES}

    def score(self, predictions: Floats) -> Score:
        exact = score(self.labels, predictions, self.cutoff)
        return exact if self.decimals is None else exact.rounded(self.decimals)

    def usable(self, name: ScoreName) -> ScoreName:
        """Log-loss stands in for AUC on rows of one class."""
        return "log_loss" if self.baseline.value(name) is None else name

    def sample_for(self, name: ScoreName) -> Sample:
        """A score that weighs both classes alike is only as sure as the rarer one allows."""
        if name not in ("auc", "balanced_error") or self.baseline.auc is None:
            return self.sample
        return self.sample.resting_on(self.labels == (self.labels.mean() < 0.5))

    def row_losses(self, name: ScoreName, predictions: Floats) -> Floats:
        return metrics.row_losses(name, self.labels, predictions, self.cutoff)

    def gains(self, predictions: Floats, own: Score) -> dict[ScoreName, Gain]:
        gains = {}
        for name, baseline_losses in self._baseline_losses.items():
            value = self._round(self.baseline.loss(name) - own.loss(name))
            error = self.sample.standard_error(baseline_losses - self.row_losses(name, predictions))
            margin = self._round(self.sample.widen(_STANDARD_ERRORS) * error + self.rounding)
            low, high = self._round(value - margin), self._round(value + margin)
            # A copy of the baseline must not beat it by a rounding error.
            beats = value > TOLERANCE
            gains[name] = Gain(
                value, low, high, beats, clear=beats and low > 0 and error > NO_ERROR
            )
        return gains

    def _round(self, value: float) -> float:
        return value if self.decimals is None else round(value, self.decimals)
