"""Scores as plain functions of arrays."""

from typing import Literal

ScoreName = Literal["log_loss", "error", "auc", "brier", "balanced_error"]
