"""The command's entry point, and the one handler of errors."""

import atexit
import errno
import gc
import importlib
import io
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, NoReturn
lazy import inspect
lazy import traceback
lazy from importlib.metadata import version

lazy import typer

from harness.errors import EntryError, HarnessError
lazy from harness.sandbox.template_process import head_start

# Command, then "module:function" under harness.cli. Those modules import heavy libraries
# lazily, so that --help and a cached run stay quick.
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
_RUN_ENTRIES = {"run", "verify", "check", "tune", "explain", "predict", "similar"}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OUR_BUG = 3


def _show_version(asked: bool) -> None:
    if asked:
        print(f"harness {version('leaderboard-harness')}")
        raise typer.Exit


def choose_folder(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("-C", metavar="DIR", help="The competition's folder.")
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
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
        module, function = place.split(":")
        command = getattr(importlib.import_module(f"harness.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    _keep_summaries_whole(app)
    return app


def _keep_summaries_whole(app: typer.Typer) -> None:
    """In a list of commands, a summary is cut to one line unless it is given as short_help."""
    for command in app.registered_commands:
        command.short_help = (inspect.getdoc(command.callback) or "").partition("\n\n")[0]
    for group in app.registered_groups:
        if group.typer_instance:
            _keep_summaries_whole(group.typer_instance)


def _may_run_entries(words: set[str]) -> bool:
    """A guess, so that the template can start before Typer. A wrong one costs only time."""
    fits_are_cached = words >= {"run", "--final"} and "--no-cache" not in words
    return bool(words & _RUN_ENTRIES) and not fits_are_cached


def main() -> None:
    # A name that the terminal cannot show must not stop the leaderboard, and a closed pipe must
    # be met inside the command, where it ends quietly.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    # Imports make many objects and no garbage, and at the end nothing is worth collecting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with head_start() if _may_run_entries(set(sys.argv[1:])) else nullcontext():
            build_app()(prog_name="harness")
    except HarnessError as error:
        _stop(str(error), 1 if isinstance(error, EntryError) else 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        step = (
            "Free some space" if error.errno in _NO_ROOM else "Check the path and its permissions"
        )
        _stop(f"{place}{error.strerror or error}.\n{step}, then run the command again.", 2)
    except Exception:
        traceback.print_exc()
        _stop("\nThis is a bug in harness, and no team's fault. Please report it.", _OUR_BUG)


def _stop(message: str, exit_code: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(exit_code)
