"""harness verify"""

from typing import Annotated

import typer

from harness.cli.options import Jobs, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.phrases import counted
lazy from harness.pipeline.verify import verify_competition
lazy from harness.reports.layout import paragraph
lazy from harness.server.handover import stand_ins


def verify(
    context: typer.Context,
    final: Annotated[bool, typer.Option("--final", help="Verify leaderboard-final/.")] = False,
    jobs: Jobs = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Refit every entry without the cache, and compare with the manifest."""
    with progress_bar("Refitting") as show:
        found = verify_competition(
            context.obj,
            final=final,
            jobs=jobs,
            trust_entries=trust_entries,
            show=show,
            stand_ins=stand_ins,
        )
    for heading, lines in (
        ("This machine differs from the one that ran it:", found.notes),
        (f"{found.folder}/ does NOT repeat:", found.faults),
    ):
        if lines:
            print(heading, *(paragraph(f"  {line}", "    ") for line in lines), sep="\n")
    if found.faults:
        raise typer.Exit(1)
    refit = counted(found.entries, "entry", "entries")
    print(f"Verified: {refit} refit, and every score and rank in {found.folder}/ is the same.")
