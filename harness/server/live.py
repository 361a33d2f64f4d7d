"""A running competition: its parts, and the threads that keep them going."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from harness.competition.config import RULES_FILE
from harness.competition.loading import Data
from harness.competition.rules import Competition
from harness.phrases import listed
from harness.pipeline.class_runs import data_fingerprint, require_answers
from harness.pipeline.kit import kit_files
from harness.server import queue
from harness.server.database import Database
from harness.server.fitter import Fitter
from harness.server.handover import unscored_notice
from harness.server.intake import Intake
from harness.server.journal import note
from harness.server.judge import Judge
from harness.server.mirror import mirror
from harness.server.public_scores import PublicScores
from harness.server.publisher import Publisher
from harness.server.sign_in import SignIn
from harness.server.teams import all_teams
from harness.store.cache import digest_of
from harness.store.zipping import zipped


@dataclass(frozen=True)
class Live:
    competition: Competition
    database: Database
    sign_in: SignIn
    intake: Intake
    judge: Judge
    publisher: Publisher
    kit: bytes
    stopping: threading.Event = field(default_factory=threading.Event)


@contextmanager
def running(
    competition: Competition, data: Data, database: Database, fitter: Fitter
) -> Iterator[Live]:
    live = _prepare(competition, data, database, fitter)
    tasks: tuple[Callable[[threading.Event], None], ...] = (
        *[live.judge.work] * fitter.runner.slots,
        live.judge.retry_held,
        live.publisher.follow,
        partial(_watch_files, competition),
    )
    threads = [threading.Thread(target=task, args=[live.stopping], daemon=True) for task in tasks]
    for thread in threads:
        thread.start()
    if not all_teams(database):
        note("There are no teams yet. Add one with `harness teams add NAME`.")
    try:
        yield live
    finally:
        live.stopping.set()
        fitter.close()
        for thread in threads:
            thread.join(10)
    for notice in mirror(competition, database):
        note(notice)
    note(f"Stopped. {unscored_notice(database)}".strip())


def _prepare(competition: Competition, data: Data, database: Database, fitter: Fitter) -> Live:
    rules, isolation = competition.rules, fitter.runner.isolation
    answers, fingerprint = require_answers(data, final=False), data_fingerprint(data, final=False)
    basis = {
        "the data": digest_of(fingerprint, data.split_digest, answers.public.tobytes().hex()),
        "seed": digest_of(rules.seed),
        "[scoring]": rules.scoring.model_dump_json(),
        "[limits]": rules.limits.model_dump_json(),
        "[tuning]": rules.tuning.model_dump_json(),
        "decimals": digest_of(rules.live.decimals),
        "ladder": digest_of(rules.live.ladder),
        "--trust-entries": isolation,
    }
    kit = zipped({f"kit/{name}": content for name, content in kit_files(competition, data).items()})
    if changed := queue.rebase(database, basis):
        note(
            f"Changed since the last start: {listed(changed, most=len(basis))}. "
            "Every upload is scored again, at no cost to any quota."
        )
    queue.resume(database)
    scores = PublicScores(
        answers,
        rules,
        train_share=data.split.train_share,
        isolation=isolation,
        # Not the usual one, against which a guess at the public labels could be checked.
        fingerprint=data.split_digest,
    )
    publisher = Publisher(competition, database, scores)
    publisher.refresh()
    judge = Judge(database, scores, fitter, on_outcome=publisher.touch)
    intake = Intake(database, rules.live, on_upload=judge.wake.set)
    return Live(competition, database, SignIn(database), intake, judge, publisher, kit)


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
