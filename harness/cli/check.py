"""harness check"""

import typer

from harness.cli.options import EntryName, Jobs, Params, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.pipeline.check import check_entry
lazy from harness.reports.rehearsal import rehearsal_text


def check(
    context: typer.Context,
    entry: EntryName,
    params: Params = None,
    jobs: Jobs = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Rehearse an entry on the training data, as the real run would."""
    with progress_bar("Fitting") as show:
        rehearsal = check_entry(
            context.obj, entry, params=params, jobs=jobs, trust_entries=trust_entries, show=show
        )
    print(rehearsal_text(rehearsal))
    raise typer.Exit(0 if rehearsal.repeats else 1)
