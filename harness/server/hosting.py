"""Joins the parts of a live competition, runs them, and stops them cleanly."""

import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from types import FrameType

import uvicorn
from filelock import FileLock, Timeout

from harness.competition.config import RULES_FILE
from harness.competition.loading import Data, load_data
from harness.competition.rules import Competition
from harness.errors import InputError
from harness.phrases import listed
from harness.pipeline.class_runs import data_fingerprint, require_answers
from harness.pipeline.kit import kit_files
from harness.records import Answers
from harness.server import queue
from harness.server.app import build_app
from harness.server.database import Database
from harness.server.fitter import Fitter
from harness.server.handover import unscored_notice
from harness.server.intake import Intake
from harness.server.journal import note
from harness.server.judge import Judge
from harness.server.live import Live
from harness.server.mirror import mirror
from harness.server.public_scores import PublicScores
from harness.server.publisher import Publisher
from harness.server.sign_in import SignIn
from harness.server.teams import all_teams
from harness.server.uploads import State
from harness.store.cache import digest_of
from harness.store.zipping import zipped

LOOPBACK = ("127.0.0.1", "::1")
# A request needs the interpreter several times over, and by default waits 5 ms for it each time.
SWITCH_SECONDS = 0.0002

Task = Callable[[threading.Event], None]
"""Runs in a thread of its own until the event is set."""


class _Server(uvicorn.Server):
    def __init__(self, live: Live, stopping: threading.Event) -> None:
        config = uvicorn.Config(
            build_app(live),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._stopping = stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # At once, since the same signal may be ending the entries that are running.
        self._stopping.set()
        self.should_exit = True


def host_competition(competition: Competition, fitter: Fitter, host: str, port: int) -> None:
    data = load_data(competition)
    answers = _require_private_rows(data)
    fitter.hand(data)
    stopping = threading.Event()
    with (
        closing(Database(competition.folder)) as database,
        _only_server(database),
        _listen(host, port) as listener,
    ):
        live = _prepare(competition, data, answers, database, fitter)
        tasks: list[Task] = [live.judge.work] * fitter.runner.slots
        tasks += [live.judge.retry_held, live.publisher.follow, partial(_watch_files, competition)]
        sys.setswitchinterval(SWITCH_SECONDS)
        with _running(tasks, live, stopping):
            _announce(live, listener)
            _Server(live, stopping).run([listener])
        for notice in mirror(competition, database, [team.id for team in all_teams(database)]):
            note(notice)
        note(f"Stopped. {unscored_notice(database)}".strip())


def _require_private_rows(data: Data) -> Answers:
    answers = require_answers(data, final=False)
    if not (answers.private.any() and answers.public.any()):
        missing = "public" if answers.private.any() else "private"
        raise InputError(
            f"A live competition needs public and private test rows, and none here is {missing}. "
            "Teams fit their entries to the scores they see, so the final ranking uses others.\n"
            "Add a Usage column (Public or Private) to the test or solution table, or make the "
            "competition with `harness init DIR ... --private 0.5`."
        )
    return answers


@contextmanager
def _only_server(database: Database) -> Iterator[None]:
    lock = FileLock(database.folder / "serve.lock", mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another `harness serve` is running in {database.folder.parent}. Stop that one first."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.\n"
            "Choose another --port, or a --host that is this machine's."
        ) from error
    # Connections inherit this. Without it a reply's second part waits 40 ms for the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _prepare(
    competition: Competition, data: Data, answers: Answers, database: Database, fitter: Fitter
) -> Live:
    rules, fingerprint = competition.rules, data_fingerprint(data, final=False)
    basis = {
        "the data": digest_of(fingerprint, data.split_digest, answers.public.tobytes().hex()),
        "seed": digest_of(rules.seed),
        "[scoring]": rules.scoring.model_dump_json(),
        "[limits]": rules.limits.model_dump_json(),
        "[tuning]": rules.tuning.model_dump_json(),
        "decimals": digest_of(rules.live.decimals),
        "ladder": digest_of(rules.live.ladder),
        "--trust-entries": fitter.runner.isolation,
    }
    kit = zipped({f"kit/{name}": content for name, content in kit_files(competition, data).items()})
    if changed := queue.rebase(database, basis):
        note(
            f"Changed since the last start: {listed(changed, most=len(basis))}. "
            "Every upload is scored again, at no cost to any quota."
        )
    queue.requeue(database, State.RUNNING)
    queue.requeue(database, State.HELD)
    scores = PublicScores(
        answers,
        rules,
        train_share=data.split.train_share,
        isolation=fitter.runner.isolation,
        fingerprint=fingerprint,
    )
    publisher = Publisher(competition, database, scores)
    publisher.refresh()
    judge = Judge(database, scores, fitter, rules.live.ladder, on_outcome=publisher.wake.set)
    intake = Intake(database, rules.live)
    return Live(competition, database, SignIn(database), intake, judge, publisher, kit)


@contextmanager
def _running(tasks: list[Task], live: Live, stopping: threading.Event) -> Iterator[None]:
    threads = [threading.Thread(target=task, args=[stopping], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        live.judge.fitter.close()
        for thread in threads:
            thread.join(10)


def _watch_files(competition: Competition, stopping: threading.Event) -> None:
    def stamp(name: str) -> int | None:
        with suppress(OSError):
            return (competition.folder / name).stat().st_mtime_ns
        return None

    stamps = {name: stamp(name) for name in (RULES_FILE, *competition.rules.data.files())}
    while not stopping.wait(1):
        for name, before in stamps.items():
            if (now := stamp(name)) != before:
                stamps[name] = now
                note(f"{name} has changed. That takes effect when the server is started again.")


def _announce(live: Live, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    if host not in LOOPBACK:
        note("Other machines can connect, and tokens travel unencrypted without a TLS proxy.")
    if not all_teams(live.database):
        note("There are no teams yet. Add one with `harness teams add NAME`.")
    shown = f"[{host}]" if ":" in host else host
    print(f"Serving at http://{shown}:{port}/ until Ctrl-C.", flush=True)
