"""Starts the server. The sandbox comes first, so that it warms while the rest is loaded."""

from contextlib import closing
from functools import partial
from pathlib import Path

from harness.competition.config import read_competition
from harness.pipeline.opening import Isolation, open_sandbox
from harness.server.fitter import Fitter


def serve(folder: Path, *, host: str, port: int, jobs: int | None, trust_entries: bool) -> None:
    competition = read_competition(folder)
    isolation: Isolation = "trusted" if trust_entries else "required"
    preload = ["harness.worker.tune"] if competition.rules.tuning.trials else []
    opener = partial(open_sandbox, competition, jobs=jobs, isolation=isolation, preload=preload)
    with closing(Fitter(competition, opener)) as fitter:
        from harness.server.hosting import host_competition

        host_competition(competition, fitter, host, port)
