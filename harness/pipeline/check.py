"""A team's rehearsal: the real worker, on training data only."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

lazy from numpy.typing import ArrayLike

from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.pipeline.build_settings import parse_params, usable_entry
from harness.pipeline.class_runs import ShowProgress
from harness.pipeline.fits_together import run_together
from harness.pipeline.fitting import fit_job, require_ok, run_entry
from harness.pipeline.one_entry import open_for_entry
from harness.records import Entry, Form, Predictions
from harness.sandbox.runner import Runner
from harness.scoring.rehearsal import Comparison, Rehearsal
lazy from harness.competition.folds import Rows
lazy from harness.competition.loading import Data


def check_entry(
    folder: Path,
    typed: str,
    *,
    params: str | None,
    jobs: int | None,
    trust_entries: bool,
    show: ShowProgress,
) -> Rehearsal:
    competition = read_competition(folder)
    entry = usable_entry(competition, typed)
    keywords = parse_params(params, entry) or {}
    opened = open_for_entry(competition, entry, trust_entries=trust_entries, jobs=jobs)
    with opened as (runner, data):
        runner.hand(data.split)
        if entry.form is Form.PREDICTIONS:
            run = require_ok(run_entry(competition, data, entry, runner))
            return Rehearsal(entry.team, len(run.predictions["test"]))
        return _rehearse(competition, data, entry, keywords, runner, show)


def _rehearse(
    competition: Competition,
    data: Data,
    entry: Entry,
    params: Mapping[str, Any],
    runner: Runner,
    show: ShowProgress,
) -> Rehearsal:
    # Imported here, while the sandbox warms up on another core.
    import numpy as np

    from harness.competition.folds import describe_folds, make_folds
    from harness.scoring.score import Scorer, hard_predictions_note, resolve_cutoff

    rules, split = competition.rules, data.split
    folds = make_folds(split, rules.tuning.folds, rules.seed)
    asked = {"test": "test" if len(split.X_test) else "train"}
    if split.X_validation is not None:
        asked["validation"] = "validation"
    whole = fit_job(competition, entry, params=params, predict=asked)
    by_fold = [
        fit_job(competition, entry, params=params, train_rows=train, predict={"held": held})
        for train, held in folds
    ]
    first, second, *fold_runs = run_together([whole, whole, *by_fold], runner, show)
    share = split.train_share
    cutoff = resolve_cutoff(rules.scoring.cutoff, share)

    def compare(
        rows: str, labels: ArrayLike, predictions: Predictions, groups: Rows | None
    ) -> Comparison:
        scorer = Scorer(labels, share, cutoff, groups=groups)
        score = scorer.score(predictions)
        gains = scorer.gains(predictions, score)
        return Comparison(rows, len(predictions), score, scorer.baseline, gains)

    rows = np.concatenate([held for _, held in folds])
    held_out = np.concatenate([run.predictions["held"] for run in fold_runs])
    comparisons = [
        compare(
            f"Cross-validation in {describe_folds(split, rules.tuning.folds)}",
            split.y_train.to_numpy()[rows],
            held_out,
            None if split.groups is None else split.groups[rows],
        )
    ]
    if split.y_validation is not None:
        predictions = first.predictions["validation"]
        comparisons.append(
            compare("The validation table", split.y_validation, predictions, data.validation_groups)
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
        note=hard_predictions_note(held_out),
        log=first.log,
    )
