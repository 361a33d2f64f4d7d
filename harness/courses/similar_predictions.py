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


@dataclass(frozen=True, slots=True)
class PredictionMatch:
    runs: tuple[Run, Run]
    correlation: float
    excuse: str
    """Why honest teams would agree like this; empty if we see no reason."""

    @property
    def teams(self) -> tuple[str, str]:
        return self.runs[0].team, self.runs[1].team

    @property
    def largest_difference(self) -> float:
        first, second = (run.predictions["test"] for run in self.runs)
        return float(np.abs(first - second).max())


def match_runs(
    runs: Sequence[Run], starters: Sequence[Run], X_test: pd.DataFrame, distinctive: Collection[str]
) -> list[PredictionMatch]:
    """The test rows are shuffled, so their first rows are a fair sample."""
    runs, starters = ([r for r in some if np.ptp(_sample(r)) > 1e-9] for some in (runs, starters))
    count = len(runs)
    if count < 2:
        return []
    values = np.array([_sample(run) for run in (*runs, *starters)])
    correlations = np.corrcoef(values)[:count]
    alike = correlations >= LEAST_CORRELATION
    excused = {
        "the starter predicts this too": alike[:, count:].any(axis=1),
        "a plain logistic regression": _are_logistic(values[:count], X_test[:MAX_ROWS]),
        "many teams predict this": alike.sum(axis=1) > many(count),
    }
    excuses = [next((why for why in excused if excused[why][at]), "") for at in range(count)]
    matches = []
    for first, second in np.argwhere(np.triu(alike[:, :count], 1)).tolist():
        pair = runs[first], runs[second]
        excuse = excuses[first] or excuses[second]
        if not excuse and all(run.refit for run in pair):
            own_work = all(run.team in distinctive for run in pair)
            excuse = "" if own_work else "a library's model with little code of the team's own"
        matches.append(PredictionMatch(pair, float(correlations[first, second]), excuse))
    return sorted(matches, key=lambda match: -round(match.correlation, 9))


def _sample(run: Run) -> NDArray[np.float64]:
    return run.predictions["test"][:MAX_ROWS]


def _are_logistic(values: NDArray[np.float64], X: pd.DataFrame) -> NDArray[np.bool_]:
    # With nearly as many columns as rows, any predictions at all would fit.
    most_columns, none = len(X) / 2, np.zeros(len(values), np.bool_)
    if X.shape[1] > most_columns:
        return none
    dates = X.select_dtypes(["datetime", "datetimetz"])
    days = {f"{name} day": dates[name].dt.normalize() for name in dates}
    weekdays = {f"{name} weekday": dates[name].dt.day_name() for name in dates}
    widened = X.assign(**days, **weekdays)
    matrix = Preprocessor(sparse=False).fit(widened).to_matrix(widened)
    if matrix.shape[1] > most_columns:
        return none
    design = np.column_stack([np.ones(len(X)), matrix])
    clipped = np.clip(values, 1e-12, 1 - 1e-12).T
    log_odds = np.log(clipped / (1 - clipped))
    residuals = log_odds - design @ np.linalg.lstsq(design, log_odds)[0]
    straight: NDArray[np.bool_] = residuals.var(axis=0) <= (1 - _STRAIGHT) * log_odds.var(axis=0)
    return straight
