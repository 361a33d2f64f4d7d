"""The commands of a live competition: teams, serve, submit and live."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Jobs, TrustEntries
from harness.errors import InputError
lazy from harness.competition.config import read_competition
lazy from harness.server.backup import back_up
lazy from harness.server.database import Database
lazy from harness.server.instructor import Instructor
lazy from harness.server.serve import serve as run_server
lazy from harness.server.submit import submit as send_entry

teams = typer.Typer(help="The teams of a live competition, and their tokens.", no_args_is_help=True)
live = typer.Typer(help="Look after a live competition, running or not.", no_args_is_help=True)

TeamName = Annotated[str, typer.Argument(metavar="NAME", help="The team.")]
Number = Annotated[
    int | None, typer.Option("--upload", metavar="N", min=1, max=2**31, help="Only this upload.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


@contextmanager
def _instructor(context: typer.Context) -> Iterator[Instructor]:
    competition = read_competition(context.obj)
    with closing(Database(competition.folder)) as database:
        yield Instructor(competition, database)


def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    jobs: Jobs = None,
    trust_entries: TrustEntries = False,
) -> None:
    """Host a live competition: teams upload, and the leaderboard updates."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart"))):
        raise InputError(
            "`harness serve` needs the server extra.\n"
            'Install it from the folder of harness itself, with: pip install ".[server]"'
        )
    run_server(context.obj, host=host, port=port, jobs=jobs, trust_entries=trust_entries)


def submit(
    entry: Annotated[Path, typer.Argument(metavar="ENTRY", help="A file or a folder.")],
    server: Annotated[
        str, typer.Option(metavar="URL", envvar="HARNESS_SERVER", help="The leaderboard's address.")
    ],
    token: Annotated[
        str, typer.Option(metavar="TEXT", envvar="HARNESS_TOKEN", help="Your team's token.")
    ],
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="End as soon as the server has the entry.")
    ] = False,
) -> None:
    """Send an entry to a live competition, and print its public score."""
    send_entry(entry, server, token, wait=not no_wait)


@teams.command()
def add(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The new team.")] = None,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add every team of this roster.")
    ] = None,
) -> None:
    """Add a team and print its token, or add a roster's teams and print a CSV table of theirs."""
    with _instructor(context) as instructor:
        if name is not None and roster is None:
            print(instructor.add_team(name))
        elif roster is not None and name is None:
            tokens, summary = instructor.add_roster(roster)
            print(summary, file=sys.stderr)
            print(tokens, end="")
        else:
            raise InputError("Give either a team's NAME or --roster FILE.")


@teams.command("list")
def list_teams(context: typer.Context) -> None:
    """Show each team's uploads, quota and standing."""
    with _instructor(context) as instructor:
        print(instructor.list_teams())


@teams.command()
def revoke(context: typer.Context, name: TeamName) -> None:
    """Void a team's token and sign it out. Its entries still count."""
    with _instructor(context) as instructor:
        print(instructor.revoke(name))


@teams.command()
def token(context: typer.Context, name: TeamName) -> None:
    """Give a team a new token in place of its old one."""
    with _instructor(context) as instructor:
        print(instructor.new_token(name))


@live.command()
def queue(context: typer.Context) -> None:
    """Show the uploads that are running, waiting or held."""
    with _instructor(context) as instructor:
        print(instructor.show_queue())


@live.command()
def history(context: typer.Context, name: TeamName, upload: Number = None) -> None:
    """Show a team's uploads, or one upload's file and log."""
    with _instructor(context) as instructor:
        print(instructor.history(name, upload))


@live.command()
def rescore(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The team.")] = None,
    upload: Number = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every team's uploads.")] = False,
) -> None:
    """Fit uploads again without the cache, at no cost to any quota."""
    if (name is None) != everyone or (everyone and upload):
        raise InputError("Give either a team's NAME, with or without --upload N, or --all.")
    with _instructor(context) as instructor:
        print(instructor.rescore(name, upload))


@live.command()
def skip(
    context: typer.Context,
    name: TeamName,
    upload: Annotated[int, typer.Option(metavar="N", min=1, max=2**31, help="Its number.")],
) -> None:
    """Give up on an upload that cannot be scored, so that the final ranking need not wait."""
    with _instructor(context) as instructor:
        print(instructor.skip(name, upload))


@live.command()
def disqualify(context: typer.Context, name: TeamName, undo: Undo = False) -> None:
    """Take a team off the leaderboard and out of submissions/."""
    with _instructor(context) as instructor:
        print(instructor.disqualify(name, undo=undo))


@live.command()
def extend(
    context: typer.Context,
    name: TeamName,
    deadline: Annotated[
        list[str] | None,
        typer.Argument(metavar="DEADLINE", help='Such as "2030-03-04 23:59 America/New_York".'),
    ] = None,
    undo: Undo = False,
) -> None:
    """Give one team a later deadline."""
    if bool(deadline) == undo:
        raise InputError('Give either a DEADLINE, such as "2030-03-04 23:59 UTC", or --undo.')
    with _instructor(context) as instructor:
        print(instructor.extend(name, " ".join(deadline) if deadline else None))


@live.command()
def backup(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder.")],
) -> None:
    """Copy the database and every upload. The server may keep running."""
    with _instructor(context) as instructor:
        back_up(instructor.database, out)
    print(f"Backed up to {out}.")
    print("To restore it, stop the server, put it in place of server/, and start the server again.")
