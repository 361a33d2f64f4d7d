"""Score every entry, and publish the leaderboard."""

import importlib
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter
lazy from filelock import FileLock, Timeout

from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.entries.find import ENTRY_FORMS, find_entries
from harness.pipeline.class_runs import (
    ShowProgress,
    class_isolation,
    open_class,
    rank_class,
    require_answers,
    run_each,
)
from harness.pipeline.embargo import Embargo
from harness.pipeline.fitting import known_run, run_entry
from harness.pipeline.last_run import LastRun
from harness.pipeline.marking import Marking
from harness.pipeline.opening import will_confine
from harness.pipeline.trials import tuning_trials
from harness.records import Entry, Run
from harness.reports.failure import log_text
from harness.sandbox.versions import forget_versions
from harness.scoring.leaderboard import Leaderboard
from harness.store.logs import log_path, prepare_logs, write_log
lazy from harness.pipeline.publishing import publish_run
lazy from harness.reports.pages.leaderboard import compile_templates
lazy from harness.reports.terminal import leaderboard_text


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
    trials = tuning_trials(competition, options.trials, final=options.final)
    isolation = class_isolation(entries, trust_entries=options.trust_entries)
    confined = will_confine(isolation, options.scheduler)
    last = LastRun(
        competition,
        entries,
        final=options.final,
        trials=trials,
        confined=confined,
        decimals=options.embargo.decimals if options.embargo else None,
    )
    if options.use_cache and (stored := last.recall()):
        return Outcome(competition, notices, *stored)

    start = time.monotonic()
    with ExitStack() as turn:

        def begin(marking: Marking) -> None:
            require_answers(marking, final=options.final)
            _wait_turn(competition, say, turn)
            prepare_logs(competition.logs, (entry.team for entry in entries))

        isolated = "confined" if confined else "trusted"
        marking = last.recall_marking() if options.use_cache else None
        if marking and (runs := _known_runs(competition, marking, entries, isolated, trials)):
            begin(marking)
            runs = [_logged(competition, run) for run in runs]
        else:
            with open_class(
                competition,
                isolation,
                jobs=options.jobs,
                trials=trials,
                scheduler=options.scheduler,
            ) as (runner, data):
                begin(marking := data)
                cores = max(1, runner.slots // max(1, len(entries)))
                fit = partial(run_entry, trials=trials, use_cache=options.use_cache, cores=cores)
                runs = run_each(
                    entries,
                    runner,
                    lambda entry: _logged(competition, fit(competition, data, entry, runner)),
                    show,
                    meanwhile=partial(_get_ready, data, last),
                )
        board = rank_class(
            competition, marking, runs, isolated, final=options.final, embargo=options.embargo
        )
        results, seconds = list(zip(entries, runs, strict=True)), time.monotonic() - start
        written = publish_run(competition, marking, results, board, trials=trials, seconds=seconds)
        outcome = [leaderboard_text(board), _serialiser().dump_json(board).decode()]
        # Otherwise another run could give another outcome.
        if not any(run.circumstantial for run in runs):
            last.remember([*written, *(log_path(competition.logs, r.team) for r in runs)], outcome)
    return Outcome(competition, notices, *outcome)


def _known_runs(
    competition: Competition,
    marking: Marking,
    entries: Sequence[Entry],
    isolation: str,
    trials: int,
) -> list[Run]:
    """Empty unless all are known."""
    found = (known_run(competition, marking, entry, isolation, trials) for entry in entries)
    runs = list(filter(None, takewhile(bool, found)))
    return runs if len(runs) == len(entries) else []


def _logged(competition: Competition, run: Run) -> Run:
    write_log(competition.logs, run.team, log_text(run))
    return run


def _get_ready(marking: Marking, last: LastRun) -> None:
    """What publishing needs and can have before the fits end, when a core may be idle."""
    for module in ("scoring.rank", "pipeline.publishing", "reports.terminal"):
        importlib.import_module(f"harness.{module}")
    compile_templates()
    _serialiser()
    last.remember_marking(marking)


@cache
def _serialiser() -> TypeAdapter[Leaderboard]:
    return TypeAdapter(Leaderboard)


def _wait_turn(
    competition: Competition, say: Callable[[str], object] | None, held: ExitStack
) -> None:
    """Waits until no other run is at work in this folder. Others then wait until `held` closes."""
    competition.cache.mkdir(exist_ok=True)
    lock = FileLock(competition.cache / "run.lock")
    try:
        held.enter_context(lock.acquire(blocking=False))
    except Timeout:
        if say:
            say("Waiting for another run in this folder to finish.")
        held.enter_context(lock)
