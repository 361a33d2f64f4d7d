"""harness explain"""

import os
from typing import Annotated

import typer

from harness.cli.options import EntryName, Params, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.pipeline.explain import explain_entry
lazy from harness.reports.explain import explanation_json, explanation_text
lazy from harness.reports.text import printable


def explain(
    context: typer.Context,
    entry: EntryName,
    as_json: Annotated[bool, typer.Option("--json", help="Print the numbers as JSON.")] = False,
    test: Annotated[
        bool, typer.Option("--test", help="Also score the public test rows. Needs their labels.")
    ] = False,
    params: Params = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Show how an entry does on training and held-out rows, and what its model learned."""
    with progress_bar("Fits") as show:
        explanation, page = explain_entry(
            context.obj, entry, test=test, params=params, trust_entries=trust_entries, show=show
        )

    print(explanation_json(explanation) if as_json else f"{explanation_text(explanation)}\n")
    typer.echo(f"Page: {printable(os.path.relpath(page))}", err=as_json)
