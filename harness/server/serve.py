"""Starts the server. The sandbox comes first, so that it warms while the rest is loaded."""

from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from harness.competition.config import read_competition
from harness.errors import InputError
from harness.pipeline.class_runs import require_answers
from harness.pipeline.opening import Isolation, open_sandbox
from harness.records import Answers
from harness.server.database import Database
from harness.server.fitter import Fitter
lazy from harness.competition.loading import load_data
lazy from harness.server.hosting import answer_requests, listen
lazy from harness.server.live import running


def serve(folder: Path, *, host: str, port: int, jobs: int | None, trust_entries: bool) -> None:
    competition = read_competition(folder)
    isolation: Isolation = "trusted" if trust_entries else "required"
    preload = ["harness.worker.tune"] if competition.rules.tuning.trials else []
    opener = partial(open_sandbox, competition, jobs=jobs, isolation=isolation, preload=preload)
    with closing(Fitter(competition, opener)) as fitter:
        data = load_data(competition)
        _require_private_rows(require_answers(data, final=False))
        fitter.hand(data)
        with (
            closing(Database(competition.folder)) as database,
            _only_server(database),
            listen(host, port) as listener,
            running(competition, data, database, fitter) as live,
        ):
            answer_requests(live, listener)


def _require_private_rows(answers: Answers) -> None:
    if not (answers.private.any() and answers.public.any()):
        missing = "public" if answers.private.any() else "private"
        raise InputError(
            f"A live competition needs public and private test rows, and none here is {missing}. "
            "Teams fit their entries to the scores they see, so the final ranking uses others.\n"
            "Add a Usage column (Public or Private) to the test or solution table, or make the "
            "competition with `harness init DIR ... --private 0.5`."
        )


def _only_server(database: Database) -> AbstractContextManager[object]:
    try:
        return FileLock(database.folder / "serve.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another `harness serve` is running in {database.folder.parent}. Stop that one first."
        ) from None
