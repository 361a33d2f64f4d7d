"""harness check"""

import typer

from harness.cli.options import EntryName, Jobs, Params
from harness.cli.progress import progress_bar


def check(
    context: typer.Context, entry: EntryName, params: Params = None, jobs: Jobs = None
) -> None:
    """Rehearse an entry on the training data, as the real run would."""
    from harness.pipeline.check import check_entry

    with progress_bar("Fitting") as show:
        rehearsal = check_entry(context.obj, entry, params, jobs, show)
    from harness.reports.rehearsal import rehearsal_text

    print(rehearsal_text(rehearsal))
    raise typer.Exit(0 if rehearsal.repeats else 1)
