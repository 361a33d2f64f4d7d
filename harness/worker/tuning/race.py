"""Compares a trial with the best so far, row by row, on the folds that it has done."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.worker.tuning.trial import Trial

# A trial that leads by less than its noise is seldom better on new rows, so little is lost by
# being strict; waiting for a whole standard error takes a fifth more fits.
_STANDARD_ERRORS = 0.25


@dataclass(frozen=True)
class FoldScore:
    loss: float
    row_losses: NDArray[np.float64]


class Race:
    def __init__(self, folds: int) -> None:
        self._folds = folds
        self._leader: Trial | None = None
        self._scores: Mapping[int, FoldScore] = {}

    def offer(self, trial: Trial, scores: Mapping[int, FoldScore]) -> None:
        if len(scores) == self._folds and trial.beats(self._leader):
            self._leader, self._scores = trial, scores

    def mean(self, scores: Mapping[int, FoldScore]) -> float:
        # An exact sum, so that the order of the folds cannot break a tie.
        return math.fsum(score.loss for score in scores.values()) / len(scores)

    def lost(self, scores: Mapping[int, FoldScore]) -> float | None:
        """An estimate of the trial's loss on all folds, if it is unlikely to catch up."""
        if not scores or not self._scores:
            return None
        gap = variance = 0.0
        for fold, score in scores.items():
            leading = self._scores[fold]
            gap += score.loss - leading.loss
            variance += float(np.var(score.row_losses - leading.row_losses)) / len(score.row_losses)
        # Only the folds still to come are uncertain.
        standard_error = math.sqrt(variance * (1 - len(scores) / self._folds))
        if gap <= _STANDARD_ERRORS * standard_error:
            return None
        return self.mean(self._scores) + gap / len(scores)
