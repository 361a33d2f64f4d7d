"""Runs one entry's search, and names the winner."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter

from harness.competition.folds import make_folds
from harness.competition.rules import Competition
from harness.pipeline.fitting import make_job
from harness.records import Entry, Form, Run, Split, Status
from harness.sandbox.runner import Runner
from harness.scoring.score import resolve_cutoff
from harness.worker.tuning.trial import DEFAULTS, Trial, best_of

_TRIAL = TypeAdapter(Trial)
_LONGEST_MESSAGE = 500


def may_have_space(entry: Entry) -> bool:
    """False where the source alone shows that there is nothing to search."""
    return (
        entry.form in (Form.PYTHON, Form.NOTEBOOK)
        and not entry.fault
        and any(b"search_space" in content for content in entry.files.values())
    )


def search_params(
    competition: Competition,
    split: Split,
    entry: Entry,
    runner: Runner,
    trials: int,
    cores: int = 1,
) -> Run:
    """The winner's readable `params`, and in `values["drawn"]` what its fit job needs."""
    if not trials or not may_have_space(entry):
        return Run(entry.team, Status.OK)
    return conclude(*run_search(competition, split, entry, runner, trials, cores=cores))


def run_search(
    competition: Competition,
    split: Split,
    entry: Entry,
    runner: Runner,
    trials: int,
    *,
    cores: int,
    earlier: Sequence[Trial] = (),
    on_trial: Callable[[Trial], None] = lambda trial: None,
) -> tuple[Run, list[Trial]]:
    """The search's job, and every trial that has ended, from the defaults on."""
    rules, ended = competition.rules, list(earlier)

    def receive(event: Any) -> None:
        try:
            text = json.dumps(event, allow_nan=False, ensure_ascii=False)
            trial = _TRIAL.validate_json(text.encode(errors="replace"))
        except ValueError, RecursionError:
            return
        if trial.number == DEFAULTS + len(ended) and trial.number < trials:
            on_trial(trial)
            ended.append(trial)

    arguments = {
        "trials": trials,
        "folds": rules.tuning.folds,
        "rank_by": rules.scoring.rank_by,
        "cutoff": resolve_cutoff(rules.scoring.cutoff, split.train_share),
        "fit_seconds": rules.limits.seconds,
        "fit_memory_mb": rules.limits.memory_mb,
        "earlier": [asdict(trial) for trial in earlier],
    }
    job = replace(
        make_job(competition, entry, "tune", arguments),
        seconds=rules.tuning.seconds,
        # Each core's fit is held to the usual limit; the half is for the process that leads them.
        memory_mb=int(rules.limits.memory_mb * (cores + 0.5)),
        cores=cores,
    )
    run = runner.run(job, receive)
    if run.status is not Status.OK:
        # Raises if the cause lies in the table, for which no team is to blame.
        make_folds(split, rules.tuning.folds, rules.seed)
    if run.status is Status.TIMEOUT and run.values.get("searching"):
        run = replace(run, status=Status.OK, message="", cut_short=len(ended) <= trials)
    return run, ended


def conclude(run: Run, ended: list[Trial]) -> Run:
    if run.status is not Status.OK:
        return run
    best, fault = best_of(ended), why_all_failed(ended)
    # Where the defaults fail in the same way, the fit job will say so, and with a traceback.
    if best is None and fault and ended[0].message != ended[1].message:
        return replace(run, status=Status.FAILED, message=f"Tuning failed. {fault}")
    best = best or Trial(DEFAULTS)
    return replace(
        run,
        message=fault and f"Not tuned. {fault}",
        params=best.arguments,
        values={"drawn": best.drawn},
    )


def why_all_failed(ended: list[Trial]) -> str:
    """Empty unless there are trials, and every one of them failed."""
    trials = ended[1:]
    if not trials or any(trial.state != "failed" for trial in trials):
        return ""
    return (
        f"Every trial failed; the first: {' '.join(trials[0].message[:_LONGEST_MESSAGE].split())}"
    )
