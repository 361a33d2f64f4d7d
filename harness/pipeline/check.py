"""A team's rehearsal: the real worker, on training data only."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.entries.find import resolve_entry
from harness.pipeline.build_settings import parse_params
from harness.pipeline.class_runs import ShowProgress, open_class
from harness.pipeline.fitting import fit_job, require_ok, run_entry
from harness.records import Entry, Form, Job, Predictions, Run, Split, Status
from harness.sandbox.runner import Runner, in_parallel
from harness.scoring.rehearsal import Comparison, Rehearsal

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def check_entry(
    folder: Path, typed: str, params: str | None, jobs: int | None, show: ShowProgress
) -> Rehearsal:
    competition = read_competition(folder)
    entry = resolve_entry(competition.folder, typed)
    keywords = parse_params(params, entry) or {}
    with open_class(competition, "preferred", jobs=jobs, trials=0) as (runner, data):
        if entry.fault or entry.form is Form.PREDICTIONS:
            run = require_ok(run_entry(competition, data, entry, runner))
            return Rehearsal(entry.team, len(run.predictions["test"]))
        return _rehearse(competition, data.split, entry, keywords, runner, show)


def _rehearse(
    competition: Competition,
    split: Split,
    entry: Entry,
    params: Mapping[str, Any],
    runner: Runner,
    show: ShowProgress,
) -> Rehearsal:
    import numpy as np

    from harness.competition.folds import describe_folds, make_folds
    from harness.scoring.rank import HARD_PREDICTIONS_NOTE
    from harness.scoring.score import Scorer, resolve_cutoff

    rules = competition.rules
    folds = make_folds(split, rules.tuning.folds, rules.seed)
    asked = {"test": "test" if len(split.X_test) else "train"}
    if split.X_validation is not None:
        asked["validation"] = "validation"
    whole = fit_job(competition, entry, params=params, predict=asked)
    by_fold = [
        fit_job(competition, entry, params=params, train_rows=train, predict={"held": held})
        for train, held in folds
    ]
    first, second, *fold_runs = _run_all([whole, whole, *by_fold], runner, show)
    y = split.y_train.to_numpy()
    share = split.train_share
    cutoff = resolve_cutoff(rules.scoring.cutoff, share)

    def compare(rows: str, labels: ArrayLike, predictions: Predictions) -> Comparison:
        scorer = Scorer(labels, share, cutoff)
        score = scorer.score(predictions)
        gains = scorer.gains(predictions, score)
        return Comparison(rows, len(predictions), score, scorer.baseline, gains)

    held_out = np.concatenate([run.predictions["held"] for run in fold_runs])
    comparisons = [
        compare(
            f"Cross-validation in {describe_folds(split, rules.tuning.folds)}",
            np.concatenate([y[held] for _, held in folds]),
            held_out,
        )
    ]
    if split.y_validation is not None:
        comparisons.append(
            compare("The validation table", split.y_validation, first.predictions["validation"])
        )
    return Rehearsal(
        entry.team,
        len(split.X_test),
        comparisons,
        cutoff=cutoff,
        train_share=share,
        repeat_gap=max(
            float(np.abs(first.predictions[name] - second.predictions[name]).max(initial=0))
            for name in asked
        ),
        seconds=max(first.seconds, second.seconds),
        seconds_allowed=rules.limits.seconds,
        note=HARD_PREDICTIONS_NOTE if np.isin(held_out, (0, 1)).all() else "",
        log=first.log,
    )


def _run_all(jobs: list[Job], runner: Runner, show: ShowProgress) -> list[Run]:
    """Raises for the first job that fails, without waiting out the same fault in every fold."""
    runs: dict[int, Run] = {}
    show(0, len(jobs))

    def attempt(place: int) -> None:
        if all(run.status is Status.OK for run in list(runs.values())):
            runs[place] = runner.run(jobs[place])

    for _ in in_parallel(runner, attempt, range(len(jobs))):
        show(len(runs), len(jobs))
    for place, run in sorted(runs.items()):
        in_fold = jobs[place].arguments["train_rows"] is not None
        suffix = " (only in cross-validation, on part of the training rows)" if in_fold else ""
        require_ok(replace(run, message=run.message + suffix))
    return [run for _, run in sorted(runs.items())]
