"""harness run"""

import os
import sys
from typing import Annotated

import typer

from harness.cli.options import Jobs, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.pipeline.run import RunOptions, run_competition
lazy from harness.reports.layout import paragraph
lazy from harness.server.handover import hand_over


def run(
    context: typer.Context,
    jobs: Jobs = None,
    trials: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Tuning trials for each entry with a search_space."),
    ] = None,
    final: Annotated[
        bool, typer.Option("--final", help="Rank on the private rows, into leaderboard-final/.")
    ] = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Refit every entry.")] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Fit on this Dask cluster.")
    ] = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Score every entry and write the leaderboard."""
    live = hand_over(context.obj, final=final)
    options = RunOptions(jobs, trials, final, not no_cache, scheduler, trust_entries, live.embargo)
    with progress_bar("Scoring") as show:
        outcome = run_competition(
            context.obj, options, show, say=lambda text: print(text, file=sys.stderr)
        )
    print(outcome.text, end="\n\n")
    if notices := [*outcome.notices, *live.notices]:
        print(*map(paragraph, notices), sep="\n", end="\n\n")
    published = outcome.competition.published(final=final).name
    print(f"Leaderboard: {context.obj / published / 'index.html'} (also .json, .csv and .md)")
    print(f"Each team's log: {context.obj / outcome.competition.logs.name}{os.sep}TEAM.log")
