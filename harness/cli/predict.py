"""harness predict"""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import EntryName, Params, TrustEntries
lazy from harness.pipeline.predict import predict_rows
lazy from harness.reports.predictions import predictions_text


def predict(
    context: typer.Context,
    entry: EntryName,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv file to write.")],
    table: Annotated[
        Path | None,
        typer.Argument(metavar="TABLE", help="The new rows. Default: the unlabelled rows."),
    ] = None,
    params: Params = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Fit an entry on the training rows, and write the probability and class of new rows."""
    rows = predict_rows(context.obj, entry, table, out, params=params, trust_entries=trust_entries)
    print(predictions_text(rows, str(out)))
