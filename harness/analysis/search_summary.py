"""From a search's trials to the record that people read."""

import json
from collections import defaultdict
from typing import Literal

import numpy as np

from harness.analysis.search import Attempt, Parameter, Search
from harness.metrics import ScoreName
from harness.worker.tuning.trial import DEFAULTS, Plain, Trial, best_of, on_own_scale

FEWEST_TRIALS = 8
_TRIALS_PER_BIN = 4
_MOST_BINS = 6


def summarise_search(
    team: str, ended: list[Trial], *, rank_by: ScoreName, folds: str, rows: int, cut_short: bool
) -> Search:
    """`ended` starts with the defaults, and holds at least one complete candidate."""
    defaults, *trials = ended
    best, attempts = best_of([defaults]), []
    for trial in trials:
        best = trial if trial.beats(best) else best
        attempts.append(
            Attempt(
                number=trial.number + 1,
                state=trial.state,
                score=on_own_scale(rank_by, trial.loss),
                best_so_far=on_own_scale(rank_by, best.loss if best else None),
                folds=trial.folds,
                params=trial.params,
                message=trial.message,
            )
        )
    tuned_score = on_own_scale(rank_by, best.loss if best else None)
    assert best is not None and tuned_score is not None
    return Search(
        team=team,
        rank_by=rank_by,
        folds=folds,
        rows=rows,
        default_score=on_own_scale(rank_by, defaults.loss),
        tuned_score=tuned_score,
        best_number=None if best.number == DEFAULTS else best.number + 1,
        line=best.line,
        attempts=tuple(attempts),
        parameters=_parameters(trials),
        cut_short=cut_short,
    )


def _parameters(trials: list[Trial]) -> tuple[Parameter, ...]:
    scales = {name: _scale(of) for trial in trials for name, of in trial.distributions.items()}
    scored = [trial for trial in trials if trial.loss is not None]
    effects = dict.fromkeys(scales, 0.0)
    if len(scored) >= FEWEST_TRIALS:
        # Ranks, so that one disastrous trial does not decide everything.
        losses = np.array([trial.loss for trial in scored])
        ranks = np.sort(losses).searchsorted(losses)
        for name, scale in scales.items():
            drawn = [name in trial.params for trial in scored]
            values = [trial.params[name] for trial in scored if name in trial.params]
            effects[name] = _main_effect(values, ranks[drawn].tolist(), scale == "category")
    total = sum(effects.values())
    return tuple(
        Parameter(name, scales[name], effects[name] / total if total else None)
        for name in sorted(scales, key=lambda name: (-effects[name], name))
    )


def _main_effect(values: list[Plain], ranks: list[int], categorical: bool) -> float:
    """The ranks' sum of squares between bins of a parameter, less what chance alone would give.

    Optuna's own measure looks at the best tenth of the trials, and so needs far more of them.
    """
    if len(values) < 2 * _TRIALS_PER_BIN:
        return 0.0
    bins: list[Plain] = values
    if not categorical:
        numbers = np.array(values, dtype=float)
        count = min(_MOST_BINS, len(values) // _TRIALS_PER_BIN)
        bins = (np.sort(numbers).searchsorted(numbers) * count // len(values)).tolist()
    members = defaultdict(list)
    for place, rank in zip(bins, ranks, strict=True):
        members[place].append(rank)
    within = sum(len(group) * float(np.var(group)) for group in members.values())
    between = len(ranks) * float(np.var(ranks)) - within
    return max(0.0, between - (len(members) - 1) * within / max(1, len(ranks) - len(members)))


def _scale(distribution: str) -> Literal["linear", "log", "category"]:
    attributes = json.loads(distribution)["attributes"]
    return "category" if "choices" in attributes else "log" if attributes["log"] else "linear"
