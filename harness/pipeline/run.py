"""Score every entry, and publish the leaderboard."""

import importlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.entries.find import ENTRY_FORMS, find_entries
from harness.pipeline.cache_keys import environment_digest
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
from harness.pipeline.opening import Isolation, will_confine
from harness.records import Entry, Form, Run
from harness.sandbox.versions import source_digest
from harness.scoring.leaderboard import Leaderboard
from harness.store.cache import digest_of
from harness.store.last_run import file_digest, recall_outcome, remember_outcome
from harness.store.logs import log_path, prepare_logs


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
        from pydantic import TypeAdapter

        return TypeAdapter(Leaderboard).validate_json(self.leaderboard_json)


def run_competition(
    folder: Path,
    options: RunOptions,
    show: ShowProgress | None = None,
    say: Callable[[str], object] | None = None,
) -> Outcome:
    competition = read_competition(folder)
    entries, strays = find_entries(competition.submissions)
    notices = [f"submissions/{name} was not scored: an entry is {ENTRY_FORMS}." for name in strays]
    if options.embargo:
        entries = options.embargo.listed(entries)
    if not entries:
        notices.append("Put each team's TEAM.py in submissions/.")
    if options.trials is None:
        options = replace(options, trials=competition.rules.tuning.trials)
    isolation = class_isolation(entries, trust_entries=options.trust_entries)
    published = competition.published(final=options.final)
    key = _run_key(competition, entries, options, isolation)
    stored = recall_outcome(competition.cache, published, key) if options.use_cache else None
    if stored is None:
        stamps = _data_stamps(competition)
        with ExitStack() as held:
            wait_turn = partial(_wait_turn, competition, say, held)
            stored, written = _score(competition, entries, options, isolation, show, wait_turn)
            if written and stamps == _data_stamps(competition):
                remember_outcome(competition.cache, published, key, written, stored)
    return Outcome(competition, notices, *json.loads(stored))


def _score(
    competition: Competition,
    entries: Sequence[Entry],
    options: RunOptions,
    isolation: Isolation,
    show: ShowProgress | None,
    wait_turn: Callable[[], None],
) -> tuple[str, list[Path]]:
    """The outcome, and the files written, unless another run could give another outcome."""
    start, trials = time.monotonic(), options.trials or 0
    with open_class(
        competition, isolation, jobs=options.jobs, trials=trials, scheduler=options.scheduler
    ) as (runner, data):
        # Imported while the template is still warming, when this process has nothing else to do.
        from pydantic import TypeAdapter

        from harness.courses.aliases import FILE as ALIASES
        from harness.pipeline import publishing
        from harness.reports.failure import log_text
        from harness.reports.pages.leaderboard import compile_templates
        from harness.reports.terminal import leaderboard_text
        from harness.store.publish import publish

        importlib.import_module("harness.scoring.rank")
        compile_templates()
        serialiser = TypeAdapter(Leaderboard)
        require_answers(data, final=options.final)
        wait_turn()
        prepare_logs(competition.logs, (entry.team for entry in entries))
        cores = max(1, runner.slots // max(1, len(entries)))

        def run_and_log(entry: Entry) -> Run:
            run = run_entry(
                competition,
                data,
                entry,
                runner,
                trials=trials,
                use_cache=options.use_cache,
                cores=cores,
            )
            log_path(competition.logs, entry.team).write_text(log_text(run), encoding="utf-8")
            return run

        runs = run_each(entries, runner, run_and_log, show)
    board = rank_class(
        competition, data, runs, runner.isolation, final=options.final, embargo=options.embargo
    )
    names = publishing.public_names(competition, entries)
    results = list(zip(entries, runs, strict=True))
    manifest = publishing.make_manifest(
        competition, data, results, names, board, trials=trials, seconds=time.monotonic() - start
    )
    files = publishing.published_files(publishing.as_published(competition, board), manifest)
    published = competition.published(final=options.final)
    publish(published, files)
    outcome = json.dumps([leaderboard_text(board), serialiser.dump_json(board).decode()])
    if any(run.circumstantial for run in runs):
        return outcome, []
    logs = [log_path(competition.logs, entry.team) for entry in entries]
    return outcome, [competition.folder / ALIASES, *logs, *(published / name for name in files)]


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


def _data_stamps(competition: Competition) -> list[tuple[int, int] | None]:
    paths = [competition.folder / name for name in competition.rules.data.files()]
    return [(p.stat().st_size, p.stat().st_ctime_ns) if p.is_file() else None for p in paths]


def _run_key(
    competition: Competition, entries: Sequence[Entry], options: RunOptions, isolation: Isolation
) -> str:
    return digest_of(
        competition.rules.model_dump(mode="json"),
        [file_digest(competition.folder / name) for name in competition.rules.data.files()],
        [(entry.team, entry.digest) for entry in entries],
        options.trials,
        options.embargo and options.embargo.decimals,
        will_confine(isolation, options.scheduler),
        environment_digest(with_r=any(entry.form is Form.R for entry in entries)),
        source_digest(""),
    )
