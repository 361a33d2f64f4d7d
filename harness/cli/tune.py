"""harness tune"""

import os
from typing import Annotated

import typer

from harness.cli.options import EntryName, Jobs, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.phrases import counted
lazy from harness.pipeline.tune import tune_entry
lazy from harness.reports.text import printable
lazy from harness.reports.tuning import search_text


def tune(
    context: typer.Context,
    entry: EntryName,
    trials: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Trials in all, earlier calls' included. Default: trials under [tuning], or 50.",
        ),
    ] = None,
    jobs: Jobs = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Search an entry's search_space on folds of the training rows."""
    try:
        with progress_bar("Trials") as show:
            tuned = tune_entry(
                context.obj, entry, trials=trials, jobs=jobs, trust_entries=trust_entries, show=show
            )
    except KeyboardInterrupt:
        typer.echo("Finished trials are saved. Run the command again to go on.", err=True)
        raise

    if tuned.resumed:
        print(f"Went on from {counted(tuned.resumed, 'saved trial')}.")
    print(search_text(tuned.search), end="\n\n")
    print(f"Study: {printable(os.path.relpath(tuned.study))}")
    print(f"Page:  {printable(os.path.relpath(tuned.page))}")
