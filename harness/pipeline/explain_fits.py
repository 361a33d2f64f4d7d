"""The fits behind an explanation. Only predictions and coefficients come back from them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import metrics
from harness.analysis.explain_importance import MOST_COLUMNS, plan_shuffles
from harness.analysis.explain_model import ModelReading, read_model
from harness.analysis.explain_scores import Predicted, overfitting, split_report
from harness.analysis.explanation import Explanation, Importance
from harness.competition.folds import describe_folds, make_folds
from harness.competition.loading import Data, load_data
from harness.competition.rules import Competition
from harness.errors import EntryError, InputError
from harness.pipeline.build_settings import BuildSettings, choose_settings
from harness.pipeline.fitting import fit_job, require_ok, run_entry
from harness.records import Entry, Form, Predictions, Run, Split
from harness.sandbox.runner import Runner, in_parallel
from harness.scoring.score import resolve_cutoff
from harness.worker.tuning.arguments import readable

# A fit here also predicts the training rows and the shuffled ones.
TIME_FACTOR = 5

_IN_R = (
    "There are no coefficients or odds ratios, since an R entry hands over only predictions. "
    "In R, call summary() on the model."
)
_FROM_FILE = (
    "A file of predictions has no model, so there are no training scores, importances or "
    "coefficients."
)


@dataclass(frozen=True)
class _Findings:
    test: Predictions | None
    model: ModelReading
    splits: list[Predicted] = field(default_factory=list)
    importances: tuple[Importance, ...] = ()


def explain_with(
    competition: Competition,
    entry: Entry,
    runner: Runner,
    params: dict[str, Any] | None,
    *,
    test: bool,
    show: Callable[[int, int], None],
) -> Explanation:
    data = load_data(competition)
    if test and (data.answers is None or not data.answers.public.any()):
        raise InputError(
            "--test needs the test labels, and this folder has none.\nLeave out --test: the "
            "held-out scores are your estimate of the test score."
        )
    split = data.split if test else replace(data.split, X_test=data.split.X_test.iloc[:0])
    runner.hand(split)
    settings = choose_settings(competition, split, entry, runner, params)
    if entry.form is Form.PREDICTIONS:
        run = require_ok(run_entry(competition, data, entry, runner, use_cache=False))
        findings = _Findings(run.predictions["test"], ModelReading(_FROM_FILE))
    else:
        findings = _fit(competition, split, entry, runner, settings, show)
    return _assemble(competition, data, entry, settings, findings)


def _fit(
    competition: Competition,
    split: Split,
    entry: Entry,
    runner: Runner,
    settings: BuildSettings,
    show: Callable[[int, int], None],
) -> _Findings:
    rules, y_train = competition.rules, np.asarray(split.y_train, np.int64)
    # Each part is the rows to fit on (None for all), and the rows of `X` that it holds out.
    parts: list[tuple[NDArray[np.int64] | None, NDArray[np.int64] | None]]
    if split.X_validation is not None and split.y_validation is not None:
        X, y = split.X_validation, np.asarray(split.y_validation, np.int64)
        parts = [(None, np.arange(len(y)))]
    else:
        X, y = split.X_train, y_train
        parts = [(None, None), *make_folds(split, rules.tuning.folds, rules.seed)]
    held = {number: rows for number, (_, rows) in enumerate(parts) if rows is not None}
    plan = plan_shuffles(split.X_train, y_train, [len(rows) for rows in held.values()])
    samples = {number: plan.sample(rows, rules.seed + number) for number, rows in held.items()}

    def fit(number: int) -> tuple[int, Run]:
        train_rows = parts[number][0]
        predict: dict[str, Any] = {}
        if train_rows is None:
            predict = {"test": "test", "train": "train"}
        if number in held:
            predict["held_out"] = "validation" if train_rows is None else held[number]
            predict["shuffled"] = plan.shuffled(X.take(samples[number]), rules.seed + number)
        job = fit_job(
            competition,
            entry,
            params=settings.params,
            drawn=settings.drawn,
            train_rows=train_rows,
            predict=predict,
        )
        task = "explain" if train_rows is None and entry.form is not Form.R else job.task
        return number, runner.run(replace(job, task=task, seconds=job.seconds * TIME_FACTOR))

    runs: dict[int, Run] = {}
    show(0, len(parts))
    for number, run in in_parallel(runner, fit, range(len(parts))):
        runs[number] = run
        show(len(runs), len(parts))
    whole = require_ok(runs[0])
    for number in range(1, len(parts)):
        try:
            require_ok(runs[number])
        except EntryError as error:
            raise EntryError(
                f"The entry fits on all the training rows, but not on fold {number}.\n{error}"
            ) from None

    validating = 0 in held
    held_out = Predicted(
        "validation" if validating else "cross-validation",
        "validation table" if validating else describe_folds(split, len(held)),
        y[np.concatenate(list(held.values()))],
        np.concatenate([runs[number].predictions["held_out"] for number in held]),
    )
    rises = [plan.increases(y[samples[n]], runs[n].predictions["shuffled"]) for n in held]
    return _Findings(
        test=whole.predictions["test"] if len(split.X_test) else None,
        model=ModelReading(_IN_R)
        if entry.form is Form.R
        else read_model(whole.values.get("reading")),
        splits=[Predicted("train", "training rows", y_train, whole.predictions["train"]), held_out],
        importances=plan.importances(rises),
    )


def _assemble(
    competition: Competition, data: Data, entry: Entry, settings: BuildSettings, found: _Findings
) -> Explanation:
    share = data.split.train_share
    cutoff = resolve_cutoff(competition.rules.scoring.cutoff, share)
    splits = list(found.splits)
    if found.test is not None and (answers := data.answers):
        rows = "public test rows" if answers.private.any() else "test rows"
        public = answers.public
        splits.append(Predicted("test", rows, answers.labels[public], found.test[public]))
    report = partial(
        split_report,
        cutoff=cutoff,
        train_share=share,
        negative=data.negative_name,
        positive=data.positive_name,
    )
    reports = tuple(map(report, splits))

    notes = [found.model.note, settings.note]
    if settings.drawn is not None:
        notes.append(
            "The parameters were tuned on the training rows, as run tunes them, so "
            "cross-validation on those rows flatters the model a little."
        )
    if found.importances and (width := data.split.X_train.shape[1]) > MOST_COLUMNS:
        notes.append(
            f"Importance covers the {MOST_COLUMNS} of {width:,} columns that say most about the "
            "target on their own."
        )
    return Explanation(
        team=entry.team,
        title=competition.rules.title,
        target=data.split.target,
        positive=data.positive_name,
        negative=data.negative_name,
        cutoff=cutoff,
        baseline_probability=share,
        baseline_says_yes=bool(metrics.says_yes(share, cutoff)),
        params=readable(settings.params),
        splits=reports,
        overfitting=overfitting(reports[0], reports[1], splits[1]) if found.splits else "",
        importances=found.importances,
        logistic=found.model.logistic,
        notes=tuple(filter(None, notes)),
        dropped=found.model.dropped,
        path=found.model.path,
    )
