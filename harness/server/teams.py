"""Teams: their names, their tokens, and what the instructor has ruled about them."""

import hashlib
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from harness.entries.names import entry_suffix, is_litter, team_key
from harness.errors import InputError, did_you_mean
from harness.server.database import Database

MAX_NAME_BYTES = 100
# A token's first characters say whose it is, so that failed sign-ins are counted per team.
HANDLE_LENGTH = 12


@dataclass(frozen=True)
class Team:
    id: int
    name: str
    token_digest: str | None = field(repr=False)
    """None once revoked."""
    disqualified: bool
    deadline: float | None
    """An extension."""
    pick: int | None
    """The id of the upload that the team chose to count."""


_SELECT = f"SELECT {', '.join(field.name for field in fields(Team))} FROM teams"


def digest(secret: str) -> str:
    """Secrets here are long and random, so a slow password hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def all_teams(database: Database) -> list[Team]:
    return [Team(*row) for row in database.rows(f"{_SELECT} ORDER BY key")]


def team_by_id(database: Database, team_id: int) -> Team:
    return Team(*database.rows(f"{_SELECT} WHERE id = ?", team_id)[0])


def team_by_name(database: Database, name: str) -> Team:
    teams = all_teams(database)
    for team in teams:
        if team_key(team.name) == team_key(name):
            return team
    hint = did_you_mean(name, [team.name for team in teams])
    raise InputError(f'There is no team "{name}".{hint}\n`harness teams list` shows them all.')


def team_by_handle(database: Database, token: str) -> Team | None:
    """Whose token this claims to be. The rest of it is still to be checked."""
    rows = database.rows(f"{_SELECT} WHERE handle_digest = ?", digest(token[:HANDLE_LENGTH]))
    return Team(*rows[0]) if rows else None


def add_teams(database: Database, names: Iterable[str]) -> dict[str, str]:
    """Tokens by name, for those teams that did not exist. One bad name adds nobody."""
    checked = [_checked(name) for name in names]
    tokens = {}
    with database.transaction():
        for name in checked:
            key = team_key(name)
            if not database.value("SELECT id FROM teams WHERE key = ?", key):
                database.rows("INSERT INTO teams (name, key) VALUES (?, ?)", name, key)
                tokens[name] = _new_token(database, database.value("SELECT last_insert_rowid()"))
    return tokens


def replace_token(database: Database, team: Team) -> str:
    with database.transaction():
        _forget_token(database, team.id)
        return _new_token(database, team.id)


def revoke_token(database: Database, team: Team) -> None:
    with database.transaction():
        _forget_token(database, team.id)


def set_disqualified(database: Database, team: Team, disqualified: bool) -> None:
    with database.transaction():
        database.rows("UPDATE teams SET disqualified = ? WHERE id = ?", disqualified, team.id)


def set_deadline(database: Database, team: Team, deadline: float | None) -> None:
    with database.transaction():
        database.rows("UPDATE teams SET deadline = ? WHERE id = ?", deadline, team.id)


def _new_token(database: Database, team_id: int) -> str:
    token = secrets.token_hex(24)
    database.rows(
        "UPDATE teams SET handle_digest = ?, token_digest = ? WHERE id = ?",
        digest(token[:HANDLE_LENGTH]),
        digest(token),
        team_id,
    )
    return token


def _forget_token(database: Database, team_id: int) -> None:
    database.rows(
        "UPDATE teams SET handle_digest = NULL, token_digest = NULL WHERE id = ?", team_id
    )
    database.rows("DELETE FROM sessions WHERE team = ?", team_id)


def _checked(typed: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not name:
        fault = "is empty"
    elif not name.isprintable():
        fault = "holds an invisible character"
    elif "/" in name or "\\" in name:
        fault = "holds a slash"
    elif len(name.encode()) > MAX_NAME_BYTES:
        fault = f"is longer than {MAX_NAME_BYTES} bytes"
    elif name.startswith((".", "~$")) or entry_suffix(name) or is_litter(name):
        fault = "looks like a file's name"
    else:
        return name
    raise InputError(
        f"The team name {name[:120]!r} {fault}.\n"
        "It is also the name of the team's file in submissions/: choose another."
    )
