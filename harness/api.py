"""harness.load and harness.run, for notebooks."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.records import Split
    from harness.scoring.leaderboard import Leaderboard


def load(folder: str | os.PathLike[str] = ".") -> Split:
    """The frames that an entry would get: X_train, y_train, X_test and any validation rows."""
    from harness.competition.config import read_competition
    from harness.competition.loading import load_data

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
    from harness.errors import InputError
    from harness.sandbox.template_process import head_start

    if (jobs is not None and jobs < 1) or (trials is not None and trials < 0):
        raise InputError("jobs must be at least 1, and trials at least 0.")
    with head_start(wanted=not (final and cache)):
        from harness.pipeline.run import RunOptions, run_competition
        from harness.server.handover import hand_over

        live = hand_over(Path(folder), final=final)
        options = RunOptions(jobs, trials, final, cache, scheduler, trust_entries, live.embargo)
        outcome = run_competition(Path(folder), options)
    for notice in (*outcome.notices, *live.notices):
        warnings.warn(notice, stacklevel=2)
    return outcome.leaderboard
