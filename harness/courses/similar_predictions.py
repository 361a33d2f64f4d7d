"""Pairs of entries that predict alike, leaving out what the obvious model explains."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.courses.similar_code import many
from harness.models import columns
from harness.models.indicators import Indicators
from harness.records import Run

LEAST_CORRELATION = 0.999
MAX_ROWS = 5000

# A logistic regression's log-odds are a straight-line function of the columns, up to rounding.
_STRAIGHT = 0.9999


@dataclass(frozen=True, slots=True)
class PredictionMatch:
    teams: tuple[str, str]
    correlation: float
    largest_difference: float


@dataclass(frozen=True)
class Agreements:
    matches: list[PredictionMatch] = field(default_factory=list)
    excused_pairs: int = 0
    """Only counted, since a whole class may fit one model."""
    excused: dict[str, list[str]] = field(default_factory=dict)
    """The teams in those pairs, by the reason why honest teams would agree so."""
    identical_files: list[list[str]] = field(default_factory=list)
    """Groups among those whose files of predictions are the same to the last digit."""


def sampled(run: Run) -> Run:
    """With only the rows to compare. The test rows are shuffled, so the first are a fair sample."""
    first = {name: values[:MAX_ROWS].copy() for name, values in run.predictions.items()}
    return replace(run, predictions=first)


def match_runs(
    runs: Sequence[Run],
    starters: Sequence[Run],
    X_test: pd.DataFrame,
    distinctive: Collection[str],
    same_code: Collection[tuple[str, str]],
) -> Agreements:
    """The runs are `sampled`."""
    runs, starters = ([r for r in some if np.ptp(_sample(r)) > 1e-9] for some in (runs, starters))
    count = len(runs)
    if count < 2:
        return Agreements()
    values = np.array([_sample(run) for run in (*runs, *starters)])
    correlations = np.asarray(np.corrcoef(values))[:count]
    alike = correlations >= LEAST_CORRELATION
    refit = np.array([run.refit for run in runs])
    plain = refit & [run.team not in distinctive for run in runs]
    excuses = {
        "the starter predicts this too": alike[:, count:].any(axis=1),
        "a plain logistic regression": _are_logistic(values[:count], X_test[:MAX_ROWS]),
        "many teams predict this": alike.sum(axis=1) > many(count),
        "a library's model with little code of the team's own": np.outer(plain, refit),
    }
    pairs = np.triu(alike[:, :count], 1)
    # Nothing excuses a pair whose code matches too.
    places = {run.team: at for at, run in enumerate(runs)}
    excusable = pairs.copy()
    for first, second in same_code:
        if first in places and second in places:
            excusable[places[first], places[second]] = False
    excused, unexplained = {}, pairs.copy()
    for why, applies in excuses.items():
        either = np.broadcast_to(applies, pairs.shape)
        found = unexplained & excusable & (either | either.T)
        unexplained &= ~found
        if found.any():
            excused[why] = [run.team for run in compress(runs, (found | found.T).any(axis=0))]
    matches = [
        PredictionMatch(
            (runs[first].team, runs[second].team),
            correlations.item(first, second),
            float(np.abs(values[first] - values[second]).max()),
        )
        for first, second in np.argwhere(unexplained).tolist()
    ]
    matches.sort(key=lambda match: -round(match.correlation, 9))
    teams = set().union(*excused.values())
    files = (run for run in runs if run.team in teams and not run.refit)
    return Agreements(matches, int(pairs.sum()) - len(matches), excused, _identical(files))


def _identical(runs: Iterable[Run]) -> list[list[str]]:
    groups = defaultdict(list)
    for run in runs:
        groups[_sample(run).tobytes()].append(run.team)
    return [teams for teams in groups.values() if len(teams) > 1]


def _sample(run: Run) -> NDArray[np.float64]:
    return run.predictions["test"]


def _are_logistic(values: NDArray[np.float64], X: pd.DataFrame) -> NDArray[np.bool_]:
    # With nearly as many columns as rows, any predictions at all would fit.
    most_columns, none = len(X) / 2, np.zeros(len(values), np.bool_)
    if X.shape[1] > most_columns:
        return none
    design = np.array([np.ones(len(X)), *_terms(X)]).T
    if design.shape[1] > most_columns:
        return none
    design /= np.maximum(np.abs(design).max(axis=0), np.finfo(float).tiny)
    clipped = np.clip(values, 1e-12, 1 - 1e-12).T
    log_odds = np.log(clipped / (1 - clipped))
    residuals = log_odds - design @ np.linalg.lstsq(design, log_odds)[0]
    straight: NDArray[np.bool_] = residuals.var(axis=0) <= (1 - _STRAIGHT) * log_odds.var(axis=0)
    return straight


def _terms(X: pd.DataFrame) -> Iterator[NDArray[Any]]:
    """Any that `DateFeatures` and `Preprocessor` could give a logistic regression."""
    for _, column in X.items():
        if columns.is_text(column):
            yield from Indicators.learn("", column).encode(column)
            continue
        values = columns.numbers(column)
        # With a column that marks the gaps, it makes no difference what a team filled them with.
        if (gaps := ~np.isfinite(values)).any():
            yield gaps
        yield np.where(gaps, 0, values)
        if columns.is_date(column):
            yield np.where(gaps, 0, columns.numbers(column.dt.normalize()))
            weekdays = column.dt.day_of_week
            yield from Indicators.learn("", weekdays).encode(weekdays)
