"""From the class's runs and the test labels to a leaderboard."""

import json
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from harness import metrics
from harness.errors import InputError
from harness.metrics import Floats, ScoreName
from harness.records import Answers, Run, Status
from harness.scoring.blend import MOST_CANDIDATES, blend_weights
from harness.scoring.leaderboard import (
    HEADLINE_SCORES,
    Baseline,
    Blend,
    Leaderboard,
    Score,
    Standing,
    by_name,
    in_order,
)
from harness.scoring.ranges import rank_ranges
from harness.scoring.score import Scorer, hard_predictions_note, resolve_cutoff


class _Part:
    """The public or the private rows, and every entry's score and rank on them."""

    def __init__(self, runs: Sequence[Run], rows: NDArray[np.intp], scorer: Scorer, by: ScoreName):
        self.rows, self.scorer, self.rank_by = rows, scorer, by
        self.scores = {run.team: scorer.score(self.predictions(run)) for run in runs}
        self.runs = sorted(runs, key=lambda r: (self.scores[r.team].order(by), by_name(r.team)))
        self._orders = [self.scores[run.team].order(by) for run in self.runs]

    def predictions(self, run: Run) -> Floats:
        return np.asarray(run.predictions["test"], dtype=np.float64).take(self.rows)

    def entries_ahead_of(self, score: Score) -> int:
        return bisect_left(self._orders, score.order(self.rank_by))

    def rank(self, team: str) -> int:
        return 1 + self.entries_ahead_of(self.scores[team])


def rank_entries(
    runs: Iterable[Run],
    answers: Answers,
    *,
    title: str,
    train_share: float,
    rank_by: ScoreName,
    cutoff: float | Literal["prevalence"],
    seed: int,
    final: bool,
    isolation: str,
    fingerprint: str,
    decimals: int | None = None,
) -> Leaderboard:
    """Ranks on the public rows, or with `final` on the private ones.

    With `decimals`, scores are rounded before anything is worked out from them, and the counts and
    curves that would undo the rounding are left out.
    """
    runs = list(runs)
    scored = [run for run in runs if run.status is Status.OK]
    threshold = resolve_cutoff(cutoff, train_share)

    def part(mask: NDArray[np.bool_]) -> _Part:
        rows = np.flatnonzero(mask)
        groups = None if answers.groups is None else answers.groups[rows]
        scorer = Scorer(answers.labels[rows], train_share, threshold, decimals, groups)
        return _Part(scored, rows, scorer, rank_by)

    if not (answers.private if final else answers.public).any():
        usage = "Private" if final else "Public"
        raise InputError(
            f"There is nothing to score: no labelled test row is {usage.lower()}.\n"
            f"Give some test rows a label, and {usage} as their Usage if there is such a column."
        )
    shown = part(answers.private if final else answers.public)
    standings, blend = _standings(shown, seed), None
    if final and scored and answers.public.any():
        public = part(answers.public)
        blend, weights = _blend(public, shown)
        standings = [
            replace(one, public_rank=public.rank(one.team), blend_weight=weights.get(one.team, 0.0))
            for one in standings
        ]
    failed = [_unranked(run) for run in runs if run.status is not Status.OK]
    return Leaderboard(
        title=title,
        scored="private" if final else "public" if answers.private.any() else "all",
        rows=len(shown.rows),
        positives=int(shown.scorer.labels.sum()) if decimals is None else None,
        rank_by=rank_by,
        cutoff=threshold,
        cutoff_is_prevalence=cutoff == "prevalence",
        seed=seed,
        isolation=isolation,
        fingerprint=fingerprint,
        baseline=Baseline(
            probability=float(train_share),
            says_yes=bool(metrics.says_yes(train_share, threshold)),
            score=shown.scorer.baseline,
            position=shown.entries_ahead_of(shown.scorer.baseline),
        ),
        entries=in_order([*standings, *failed]),
        winners={name: _winners(shown.scores, name) for name in HEADLINE_SCORES},
        blend=blend,
        decimals=decimals,
    )


def _unranked(run: Run) -> Standing:
    # Both come from the team's process, and may hold what strict JSON and UTF-8 cannot.
    message = " ".join(run.message.split()).encode(errors="replace").decode()
    text = json.dumps(dict(run.params), ensure_ascii=False, sort_keys=True)
    params: dict[str, Any] = json.loads(text.encode(errors="replace"), parse_constant=str)
    return Standing(
        run.team, run.status, message, params=params, cut_short=run.cut_short, refit=run.refit
    )


def _standings(part: _Part, seed: int) -> list[Standing]:
    scorer = part.scorer
    losses = [part.scores[run.team].loss(part.rank_by) for run in part.runs]
    by_row = (scorer.row_losses(part.rank_by, part.predictions(run)) for run in part.runs)
    ranges = rank_ranges(losses, by_row, scorer.sample_for(part.rank_by), seed, scorer.rounding)
    exact = scorer.decimals is None
    standings = []
    for run, (low, high) in zip(part.runs, ranges, strict=True):
        p, score = part.predictions(run), part.scores[run.team]
        if note := hard_predictions_note(p):
            run = replace(run, message=f"{run.message} {note}")
        standing = replace(
            _unranked(run),
            rank=part.rank(run.team),
            rank_low=low,
            rank_high=high,
            score=score,
            gains=scorer.gains(p, score),
            confusion=metrics.confusion(scorer.labels, p, scorer.cutoff) if exact else None,
            curves=metrics.curves(scorer.labels, p, scorer.cutoff) if exact else None,
        )
        standings.append(standing)
    return standings


def _winners(scores: Mapping[str, Score], name: ScoreName) -> tuple[str, ...]:
    values = {team: score.loss(name) for team, score in scores.items()}
    best = min(values.values(), default=None)
    return tuple(sorted((team for team in values if values[team] == best), key=by_name))


def _blend(public: _Part, private: _Part) -> tuple[Blend, dict[str, float]]:
    candidates = public.runs[:MOST_CANDIDATES]
    name = public.scorer.usable(public.rank_by)
    weights = blend_weights([public.predictions(run) for run in candidates], public.scorer, name)
    chosen = [(run, weight) for run, weight in zip(candidates, weights, strict=True) if weight]
    predictions = np.sum([weight * private.predictions(run) for run, weight in chosen], axis=0)
    score = private.scorer.score(predictions)
    blend = Blend(score, private.scorer.gains(predictions, score), private.entries_ahead_of(score))
    return blend, {run.team: weight for run, weight in chosen}
