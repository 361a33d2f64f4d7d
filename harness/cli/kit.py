"""harness kit"""

from pathlib import Path
from typing import Annotated

import typer

lazy from harness.pipeline.kit import write_kit
lazy from harness.reports.setup import kit_text


def kit(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
) -> None:
    """Write the folder that teams get: training data, test features, and no test label."""
    print(kit_text(write_kit(context.obj, out)))
