"""harness explore"""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

lazy from harness.pipeline.explore import PAGES, explore_competition
lazy from harness.reports.explore import exploration_text


def explore(
    context: typer.Context,
    top: Annotated[
        int, typer.Option(metavar="N", min=1, max=200, help="Detail the N strongest columns.")
    ] = 30,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Detail this column instead. Repeatable."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the numbers as JSON.")] = False,
) -> None:
    """Look at the training data: classes, missing values, each column, and how test rows differ."""
    found = explore_competition(context.obj, top=top, columns=column or ())
    print(json.dumps(asdict(found), indent=2) if as_json else f"{exploration_text(found)}\n")
    print(f"Page: {context.obj / PAGES / 'index.html'}", file=sys.stderr if as_json else sys.stdout)
