"""The fits behind an explanation. Only predictions and coefficients come back from them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from harness import metrics
from harness.analysis.explain_importance import MOST_COLUMNS, plan_shuffles
from harness.analysis.explain_model import ModelReading, read_model
from harness.analysis.explain_scores import Predicted, overfitting, split_report
from harness.analysis.explanation import Explanation, Importance
from harness.competition.folds import Rows, describe_folds, make_folds
from harness.competition.loading import Data
from harness.competition.rules import Competition
from harness.errors import InputError
from harness.pipeline.build_settings import BuildSettings, choose_settings
from harness.pipeline.fits_together import run_together
from harness.pipeline.fitting import fit_job, require_ok, run_entry
from harness.records import Entry, Form, Predictions, Split
from harness.sandbox.runner import Runner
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
    data: Data,
    entry: Entry,
    runner: Runner,
    params: dict[str, Any] | None,
    *,
    test: bool,
    show: Callable[[int, int], None],
) -> Explanation:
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
        findings = _fit(competition, split, data.validation_groups, entry, runner, settings, show)
    return _assemble(competition, data, entry, settings, findings)


def _fit(
    competition: Competition,
    split: Split,
    validation_groups: Rows | None,
    entry: Entry,
    runner: Runner,
    settings: BuildSettings,
    show: Callable[[int, int], None],
) -> _Findings:
    rules, y_train = competition.rules, np.asarray(split.y_train, np.int64)
    # Each fit has the rows to fit on (None for all), and the sets of rows to predict.
    whole: dict[str, Any] = {"test": "test", "train": "train"}
    fits: list[tuple[Rows | None, dict[str, Any]]] = [(None, whole)]
    if validating := split.y_validation is not None:
        y, groups = np.asarray(split.y_validation, np.int64), validation_groups
        held = {0: np.arange(len(y))}
        whole["held_out"] = "validation"
    else:
        y, groups = y_train, split.groups
        folds = make_folds(split, rules.tuning.folds, rules.seed)
        held = {number: rows for number, (_, rows) in enumerate(folds, 1)}
        fits += [(train_rows, {"held_out": rows}) for train_rows, rows in folds]
    plan = plan_shuffles(split.X_train, y_train, [len(rows) for rows in held.values()])
    shuffled = {number: plan.shuffled(rows, rules.seed + number) for number, rows in held.items()}
    for number in held:
        fits[number][1]["shuffled"] = shuffled[number]

    job = partial(fit_job, competition, entry, params=settings.params, drawn=settings.drawn)
    seconds = rules.limits.seconds * TIME_FACTOR
    jobs = [
        replace(job(train_rows=train_rows, predict=asked), task="explain", seconds=seconds)
        for train_rows, asked in fits
    ]
    runs = run_together(jobs, runner, show)

    held_rows = np.concatenate(list(held.values()))
    shuffled_rows = np.concatenate([shuffled[number].rows for number in held])
    held_out = Predicted(
        "validation" if validating else "cross-validation",
        "validation table" if validating else describe_folds(split, len(held)),
        y[held_rows],
        np.concatenate([runs[number].predictions["held_out"] for number in held]),
        None if groups is None else groups[held_rows],
    )
    rises = [plan.increases(y[shuffled[n].rows], runs[n].predictions["shuffled"]) for n in held]
    predicted, reading = runs[0].predictions, runs[0].values.get("reading")
    return _Findings(
        test=predicted["test"] if len(split.X_test) else None,
        model=ModelReading(_IN_R) if entry.form is Form.R else read_model(reading),
        splits=[Predicted("train", "training rows", y_train, predicted["train"]), held_out],
        importances=plan.importances(rises, None if groups is None else groups[shuffled_rows]),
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
