"""Run a whole class, and rank it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from harness.competition.example import is_example_entry
from harness.competition.rules import Competition
from harness.errors import InputError
from harness.pipeline.embargo import Embargo, as_rivals_see
from harness.pipeline.marking import Marking
from harness.pipeline.opening import Isolation, open_sandbox
from harness.records import Answers, Entry, Form, Run
from harness.sandbox.runner import Runner, in_parallel
from harness.store.cache import digest_of
lazy from harness.competition.loading import Data, load_data
lazy from harness.scoring.leaderboard import Leaderboard
lazy from harness.scoring.rank import rank_entries

type ShowProgress = Callable[[int, int], None]

_SLOW_MODELS = re.compile(rb"Forest|Trees|Boost|Bagging|Search|SVC|MLP|LGBM|XGB|Stacking")


def class_isolation(entries: Sequence[Entry], *, trust_entries: bool) -> Isolation:
    if trust_entries:
        return "trusted"
    code = [entry for entry in entries if entry.form is not Form.PREDICTIONS and not entry.fault]
    return "preferred" if all(map(is_example_entry, code)) else "required"


@contextmanager
def open_class(
    competition: Competition,
    isolation: Isolation,
    *,
    jobs: int | None,
    trials: int,
    scheduler: str | None = None,
) -> Iterator[tuple[Runner, Data]]:
    preload = ["harness.worker.tune"] if trials else []
    with open_sandbox(
        competition, jobs=jobs, isolation=isolation, scheduler=scheduler, preload=preload
    ) as runner:
        data = load_data(competition)
        runner.hand(data.split)
        yield runner, data


def require_answers(marking: Marking, *, final: bool) -> Answers:
    if marking.answers is None:
        raise InputError(
            "This folder has no test labels, so entries cannot be scored here.\n"
            "Teams: use `harness check ENTRY`. Instructors: give the test table its target "
            "column, or set solution under [data] in competition.toml."
        )
    if final and not marking.answers.private.any():
        raise InputError(
            "--final ranks on private rows, and this competition has none, so `harness run` "
            "already gives the final ranking.\nTo have private rows, add a Usage column (Public "
            "or Private) to the test table, or make the competition with `init --private 0.5`."
        )
    return marking.answers


def run_each(
    entries: Sequence[Entry],
    runner: Runner,
    run_one: Callable[[Entry], Run],
    show: ShowProgress | None = None,
    meanwhile: Callable[[], None] = lambda: None,
) -> list[Run]:
    """Runs in the order of `entries`. Slow-looking entries start first, so no core idles last."""
    queue = sorted(entries, key=lambda e: not _SLOW_MODELS.search(e.files.get(e.main, b"")))
    runs: dict[str, Run] = {}
    if show:
        show(0, len(entries))
    for run in in_parallel(runner, run_one, queue, meanwhile):
        runs[run.team] = replace(run, log="", traceback="")
        if show:
            show(len(runs), len(entries))
    return [runs[entry.team] for entry in entries]


def data_fingerprint(marking: Marking, *, final: bool) -> str:
    return digest_of(list(marking.digests(final).values()))


def rank_class(
    competition: Competition,
    marking: Marking,
    runs: Sequence[Run],
    isolation: str,
    *,
    final: bool,
    embargo: Embargo | None,
) -> Leaderboard:
    rules = competition.rules
    return rank_entries(
        map(as_rivals_see, runs) if embargo else runs,
        require_answers(marking, final=final),
        title=rules.title,
        train_share=marking.train_share,
        rank_by=rules.scoring.rank_by,
        cutoff=rules.scoring.cutoff,
        seed=rules.seed,
        final=final,
        isolation=isolation,
        # As on the live leaderboard, one that rests on no test label.
        fingerprint=marking.split_digest if embargo else data_fingerprint(marking, final=final),
        decimals=embargo.decimals if embargo else None,
    )
