"""harness.load and harness.run, for notebooks."""

import os
import warnings
from pathlib import Path

lazy from harness.competition.config import read_competition
lazy from harness.competition.loading import load_data
lazy from harness.errors import InputError
lazy from harness.pipeline.run import RunOptions, run_competition
lazy from harness.records import Split
lazy from harness.sandbox.template_process import head_start
lazy from harness.scoring.leaderboard import Leaderboard
lazy from harness.server.handover import hand_over


def load(folder: str | os.PathLike[str] = ".") -> Split:
    """The frames that an entry would get: X_train, y_train, X_test and any validation rows."""
    return load_data(read_competition(Path(folder))).split


def run(
    folder: str | os.PathLike[str] = ".",
    *,
    jobs: int | None = None,
    trials: int | None = None,
    final: bool = False,
    cache: bool = True,
    scheduler: str | None = None,
    trust_entries: bool = False,
) -> Leaderboard:
    """Does what `harness run` does, and returns the leaderboard."""
    if (jobs is not None and jobs < 1) or (trials is not None and trials < 0):
        raise InputError("jobs must be at least 1, and trials at least 0.")
    with head_start(wanted=not (final and cache)):
        live = hand_over(Path(folder), final=final)
        options = RunOptions(jobs, trials, final, cache, scheduler, trust_entries, live.embargo)
        outcome = run_competition(Path(folder), options)
    for notice in (*outcome.notices, *live.notices):
        warnings.warn(notice, stacklevel=2)
    return outcome.leaderboard
