"""Score every entry, and publish the leaderboard."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from harness.competition.config import RULES_FILE, read_competition
from harness.competition.rules import Competition
from harness.entries.find import ENTRY_FORMS, find_entries
from harness.errors import InputError
from harness.pipeline.class_runs import (
    ShowProgress,
    class_isolation,
    open_class,
    rank_class,
    require_answers,
    run_each,
)
from harness.pipeline.embargo import Embargo
from harness.pipeline.fitting import run_entry
from harness.pipeline.last_run import LastRun
from harness.pipeline.opening import will_confine
from harness.records import Run
from harness.reports.failure import log_text
from harness.sandbox.versions import forget_versions
from harness.scoring.leaderboard import Leaderboard
from harness.store.cache import digest_of
from harness.store.logs import log_path, prepare_logs

if TYPE_CHECKING:
    from harness.competition.loading import Data


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    trials: int | None = None
    final: bool = False
    use_cache: bool = True
    scheduler: str | None = None
    trust_entries: bool = False
    embargo: Embargo | None = None


@dataclass(frozen=True)
class Outcome:
    competition: Competition
    notices: list[str]
    text: str
    """The leaderboard for a terminal, kept so that an unchanged run need not lay it out again."""
    leaderboard_json: str

    @property
    def leaderboard(self) -> Leaderboard:
        """Under the teams' own names, even where the published one has aliases."""
        return _serialiser().validate_json(self.leaderboard_json)


def run_competition(
    folder: Path,
    options: RunOptions,
    show: ShowProgress | None = None,
    say: Callable[[str], object] | None = None,
) -> Outcome:
    forget_versions()
    competition = read_competition(folder)
    entries, strays = find_entries(competition.submissions)
    notices = [f"submissions/{name} was not scored: an entry is {ENTRY_FORMS}." for name in strays]
    if options.embargo:
        entries = options.embargo.listed(entries)
    if not entries:
        notices.append("Put each team's TEAM.py in submissions/.")
    trials = _trials(competition, options)
    isolation = class_isolation(entries, trust_entries=options.trust_entries)
    last = LastRun(
        competition,
        entries,
        final=options.final,
        trials=trials,
        confined=will_confine(isolation, options.scheduler),
        decimals=options.embargo.decimals if options.embargo else None,
    )
    if options.use_cache and (stored := last.recall()):
        return Outcome(competition, notices, *stored)

    start = time.monotonic()
    # A final run ranks what the public one has fitted.
    expect_fits = not (options.final and options.use_cache and competition.cache.exists())
    with ExitStack() as turn:
        with open_class(
            competition,
            isolation,
            jobs=options.jobs,
            trials=trials,
            scheduler=options.scheduler,
            expect_fits=expect_fits,
        ) as (runner, data):
            require_answers(data, final=options.final)
            _wait_turn(competition, say, turn)
            fit = partial(
                run_entry,
                competition,
                data,
                runner=runner,
                trials=trials,
                use_cache=options.use_cache,
                cores=max(1, runner.slots // max(1, len(entries))),
            )
            prepare_logs(competition.logs, (entry.team for entry in entries))
            runs = run_each(
                entries,
                runner,
                lambda entry: _logged(competition, fit(entry)),
                show,
                meanwhile=partial(_get_ready, data, last, final=options.final),
            )
        from harness.pipeline.publishing import publish_run
        from harness.reports.terminal import leaderboard_text

        board = rank_class(
            competition, data, runs, runner.isolation, final=options.final, embargo=options.embargo
        )
        results, seconds = list(zip(entries, runs, strict=True)), time.monotonic() - start
        written = publish_run(competition, data, results, board, trials=trials, seconds=seconds)
        outcome = [leaderboard_text(board), _serialiser().dump_json(board).decode()]
        # Otherwise another run could give another outcome.
        if not any(run.circumstantial for run in runs):
            last.remember([*written, *(log_path(competition.logs, r.team) for r in runs)], outcome)
    return Outcome(competition, notices, *outcome)


def _trials(competition: Competition, options: RunOptions) -> int:
    """A final ranking is of the models of the public one."""
    if options.trials is not None:
        return options.trials
    ruled = competition.rules.tuning.trials
    if not options.final or (given := _trials_given(competition)) is None:
        return ruled
    # Fewer trials than the teams were promised may have been only a quick look.
    if given < ruled:
        raise InputError(
            f"leaderboard/ was made with --trials {given}, but {RULES_FILE} says {ruled}.\n"
            f"Add --trials {given} to rank the same models, or --trials {ruled} to follow the rule."
        )
    return given


def _trials_given(competition: Competition) -> int | None:
    """Those of the public run, unless the rule has been changed since."""
    from harness.store.manifest import read_manifest

    try:
        public = read_manifest(competition.published(final=False))
    except InputError:
        return None
    same_rule = public.rules_sha256.get("tuning.trials") == digest_of(
        competition.rules.tuning.trials
    )
    return public.trials if same_rule else None


def _logged(competition: Competition, run: Run) -> Run:
    log_path(competition.logs, run.team).write_text(log_text(run), encoding="utf-8")
    return run


def _get_ready(data: Data, last: LastRun, *, final: bool) -> None:
    """What publishing needs and can have before the fits end, when a core may be idle."""
    from harness.reports.pages.leaderboard import compile_templates

    for module in ("scoring.rank", "pipeline.publishing", "reports.terminal"):
        importlib.import_module(f"harness.{module}")
    compile_templates()
    _ = _serialiser(), data.digests(final), last.table_digests


@cache
def _serialiser() -> TypeAdapter[Leaderboard]:
    return TypeAdapter(Leaderboard)


def _wait_turn(
    competition: Competition, say: Callable[[str], object] | None, held: ExitStack
) -> None:
    """Waits until no other run is at work in this folder. Others then wait until `held` closes."""
    from filelock import FileLock, Timeout

    competition.cache.mkdir(exist_ok=True)
    lock = FileLock(competition.cache / "run.lock")
    try:
        held.enter_context(lock.acquire(blocking=False))
    except Timeout:
        if say:
            say("Waiting for another run in this folder to finish.")
        held.enter_context(lock)
