"""Options that several commands share."""

from typing import Annotated

import typer

MOST_JOBS = 512

EntryName = Annotated[
    str, typer.Argument(metavar="ENTRY", help="An entry's file or folder, or a team's name.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        min=1,
        max=MOST_JOBS,
        help="How many fits at once. Default: all cores.",
    ),
]
TrustEntries = Annotated[
    bool,
    typer.Option(
        "--trust-entries", help="Run entries unconfined: they can read labels and your files."
    ),
]
Params = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT", help="""Keywords for build, as '{"alpha": 10}' or 'build(alpha=10)'."""
    ),
]
