"""Pairs of entries that predict alike, leaving out what the obvious model explains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.courses.similar_code import many
from harness.models import Preprocessor
from harness.records import Run

LEAST_CORRELATION = 0.999
MAX_ROWS = 5000

# A logistic regression's log-odds are a straight-line function of the columns, up to rounding.
_STRAIGHT = 0.9999


@dataclass(frozen=True)
class PredictionMatch:
    teams: tuple[str, str]
    correlation: float
    largest_difference: float
    excuse: str
    """Why honest teams would agree like this; empty if we see no reason."""


def match_runs(
    runs: Sequence[Run], starters: Sequence[Run], X_test: pd.DataFrame, distinctive: Collection[str]
) -> list[PredictionMatch]:
    """The test rows are shuffled, so their first rows are a fair sample."""
    varying = [run for run in (*runs, *starters) if np.ptp(_sample(run)) > 1e-9]
    count = len(varying) - sum(run is starter for run in varying for starter in starters)
    if count < 2:
        return []
    values = np.array([_sample(run) for run in varying])
    correlations = np.corrcoef(values)
    alike = correlations >= LEAST_CORRELATION
    logistic = _are_logistic(values, X_test[:MAX_ROWS])

    def excuse(pair: list[int]) -> str:
        if alike[pair, count:].any():
            return "the starter predicts this too"
        if logistic[pair].any():
            return "a plain logistic regression"
        if alike[pair].sum(axis=1).min() > many(count):
            return "many teams predict this"
        both = [varying[at] for at in pair]
        if all(run.refit for run in both) and any(run.team not in distinctive for run in both):
            return "a library's model with little code of the team's own"
        return ""

    matches = [
        PredictionMatch(
            (varying[first].team, varying[second].team),
            float(correlations[first, second]),
            float(np.abs(values[first] - values[second]).max()),
            excuse([first, second]),
        )
        for first, second in np.argwhere(np.triu(alike[:count, :count], 1))
    ]
    return sorted(matches, key=lambda match: (match.largest_difference, match.teams))


def _sample(run: Run) -> NDArray[np.float64]:
    return run.predictions["test"][:MAX_ROWS]


def _are_logistic(values: NDArray[np.float64], X: pd.DataFrame) -> NDArray[np.bool_]:
    dates = X.select_dtypes(["datetime", "datetimetz"])
    days = {f"{name} day": dates[name].dt.normalize() for name in dates}
    weekdays = {f"{name} weekday": dates[name].dt.day_name() for name in dates}
    widened = X.assign(**days, **weekdays)
    matrix = Preprocessor(sparse=False).fit(widened).to_matrix(widened)
    # With nearly as many columns as rows, any predictions at all would fit.
    if matrix.shape[1] > len(X) / 2:
        return np.zeros(len(values), np.bool_)
    design = np.column_stack([np.ones(len(X)), matrix])
    clipped = np.clip(values, 1e-12, 1 - 1e-12).T
    log_odds = np.log(clipped / (1 - clipped))
    residuals = log_odds - design @ np.linalg.lstsq(design, log_odds)[0]
    straight: NDArray[np.bool_] = residuals.var(axis=0) <= (1 - _STRAIGHT) * log_odds.var(axis=0)
    return straight
