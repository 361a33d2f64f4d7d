"""The command's entry point, and the one handler of errors."""

import importlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.errors import EntryError, HarnessError

# Command, then "module:function" under harness.cli. Those modules import heavy libraries only
# inside their functions, so that --help and a cached run stay quick.
COMMANDS = {
    "init": "init:init",
    "run": "run:run",
    "verify": "verify:verify",
    "kit": "kit:kit",
    "check": "check:check",
    "tune": "tune:tune",
    "explore": "explore:explore",
    "explain": "explain:explain",
    "predict": "predict:predict",
    "import": "courses:import_entries",
    "similar": "courses:similar",
    "grades": "courses:grades",
    "gradescope": "courses:gradescope",
    "teams": "live:teams",
    "serve": "live:serve",
    "submit": "live:submit",
    "live": "live:live",
}


def choose_folder(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("-C", metavar="DIR", help="The competition's folder.")
    ] = Path(),
) -> None:
    """Score a class's binary classifiers, and write a leaderboard that anyone can reproduce."""
    context.obj = folder


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=choose_folder,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name, place in COMMANDS.items():
        if name not in sys.argv:
            continue
        module, function = place.split(":")
        command = getattr(importlib.import_module(f"harness.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    try:
        build_app()(prog_name="harness")
    except HarnessError as error:
        print(error, file=sys.stderr)
        sys.exit(1 if isinstance(error, EntryError) else 2)
