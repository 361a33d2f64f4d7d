"""Options that several commands share."""

import json
from typing import Annotated, Any

import typer

from harness.errors import InputError

MOST_JOBS = 512

EntryName = Annotated[
    str, typer.Argument(metavar="ENTRY", help="An entry's file or folder, or a team's name.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, max=MOST_JOBS, help="How many fits at once. [default: all cores]"
    ),
]
TrustEntries = Annotated[
    bool,
    typer.Option(
        "--trust-entries", help="Run entries unconfined: they can read labels and your files."
    ),
]
Params = Annotated[
    str, typer.Option(metavar="JSON", help="Keywords for build, such as '{\"C\": 0.1}'.")
]


def parse_params(typed: str) -> dict[str, Any]:
    try:
        params = json.loads(typed)
    except (ValueError, RecursionError):
        params = None
    if not isinstance(params, dict):
        raise InputError(f"--params is {typed[:80]}, but must be JSON such as '{{\"C\": 0.1}}'.")
    return params
