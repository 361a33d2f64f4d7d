"""From one entry to its Run: the cache, tuning and the fit."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from harness.competition.rules import Competition
from harness.errors import EntryError
from harness.pipeline.cache_keys import fit_key
from harness.pipeline.marking import Marking
from harness.records import Entry, Form, Job, Run, Status
from harness.sandbox.runner import Runner
from harness.store.cache import load_run, save_run
lazy from harness.competition.loading import Data
lazy from harness.entries.predictions import match_predictions
lazy from harness.pipeline.tuning import search_params
lazy from harness.reports.failure import failure_text

_LONGEST_PARAMS = 10_000


def make_job(
    competition: Competition, entry: Entry, task: str, arguments: Mapping[str, Any]
) -> Job:
    rules = competition.rules
    return Job(entry, task, rules.seed, rules.limits.seconds, rules.limits.memory_mb, arguments)


def fit_job(
    competition: Competition,
    entry: Entry,
    *,
    params: Mapping[str, Any] | None = None,
    drawn: Mapping[str, Any] | None = None,
    train_rows: object = None,
    predict: Mapping[str, object] | None = None,
) -> Job:
    """A value in `predict` is "test", "validation", "train", training rows' indices or a frame."""
    arguments = {
        "params": params or {},
        "drawn": drawn,
        "train_rows": train_rows,
        "predict": predict or {"test": "test"},
    }
    return make_job(competition, entry, "fit", arguments)


def require_ok(run: Run) -> Run:
    if run.status is Status.OK:
        return run
    raise EntryError(failure_text(run))


def run_entry(
    competition: Competition,
    data: Data,
    entry: Entry,
    runner: Runner,
    *,
    trials: int | None = None,
    use_cache: bool = True,
    keep: bool = True,
    cores: int = 1,
) -> Run:
    """Any entry's predictions for the test rows.

    Without `use_cache` it is refit, and unless `keep` is off that result replaces the cached one.
    `cores` speeds up tuning, and changes nothing else.
    """
    trials = competition.rules.tuning.trials if trials is None else trials
    if (use_cache or entry.fault) and (
        known := known_run(competition, data, entry, runner.isolation, trials)
    ):
        return known
    if entry.form is Form.PREDICTIONS:
        run = match_predictions(entry, data.test_ids, data.id_name)
    else:
        search = Run(entry.team, Status.OK)
        if trials:
            search = search_params(competition, data.split, entry, runner, trials, cores)
        run = fit_after_search(competition, entry, runner, search)
    if keep:
        key = fit_key(competition, data, entry, runner.isolation, trials)
        save_run(competition.cache, key, run)
    return run


def known_run(
    competition: Competition, marking: Marking, entry: Entry, isolation: str, trials: int
) -> Run | None:
    """The result that takes no work: an invalid entry's, or a cached one."""
    if entry.fault:
        return Run(entry.team, Status.INVALID, entry.fault)
    key = fit_key(competition, marking, entry, isolation, trials)
    return load_run(competition.cache, key, entry.team)


def fit_after_search(competition: Competition, entry: Entry, runner: Runner, search: Run) -> Run:
    if search.status is not Status.OK:
        return replace(search, values={}, params={})
    drawn = search.values.get("drawn")
    if not _is_publishable([search.params, drawn]):
        fault = f"{entry.main}: the tuned parameters are too long, or are not plain values"
        return Run(entry.team, Status.INVALID, fault, log=search.log)
    # Cached even after a search that was cut short, so that --final scores the same model.
    fit = runner.run(fit_job(competition, entry, params=search.params, drawn=drawn))
    return replace(
        fit,
        message=search.message if fit.status is Status.OK else fit.message,
        log=search.log + fit.log,
        seconds=search.seconds + fit.seconds,
        predictions={"test": fit.predictions["test"]} if fit.status is Status.OK else {},
        values={"drawn": drawn} if drawn else {},
        cut_short=search.cut_short,
    )


def _is_publishable(value: object) -> bool:
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError, RecursionError:
        return False
    return len(text) <= _LONGEST_PARAMS and text.count(b"[") + text.count(b"{") <= 100
