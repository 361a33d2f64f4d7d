"""The record of an upload."""

import json
from dataclasses import dataclass, fields
from enum import StrEnum

from harness.records import Status
from harness.scoring.leaderboard import Score
from harness.server.database import Database
from harness.server.refusal import Refused
from harness.server.teams import Team


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    HELD = "held"
    """The machine, or our own bug, kept it from being scored."""


class Cost(StrEnum):
    """What an upload takes from its day's allowance. Its first outcome settles that for good."""

    RESERVED = "reserved"
    QUOTA = "quota"
    ATTEMPT = "attempt"
    FREE = "free"


@dataclass(frozen=True)
class Upload:
    id: int
    team: int
    number: int
    """Counted per team, from 1."""
    filename: str
    """As the team named it."""
    path: str
    """Under server/. Its last part is the name that it has in submissions/."""
    digest: str
    arrived: float
    state: State
    use_cache: bool
    status: Status | None
    """The latest result, which stands while the upload waits to be scored again."""
    message: str
    score: Score | None
    """Public and rounded. Exact scores are not stored."""
    shown: bool
    """Whether the score may be told: the entry ran, and the Ladder rule does not withhold it."""
    refit: bool

    @property
    def waiting(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    @property
    def failed(self) -> bool:
        return self.status not in (None, Status.OK)


_COLUMNS = [field.name for field in fields(Upload)]


def find_uploads(database: Database, where: str = "1", *values: object) -> list[Upload]:
    """In order of arrival."""
    uploads = []
    statement = f"SELECT {', '.join(_COLUMNS)} FROM uploads WHERE {where} ORDER BY id"
    for row in database.rows(statement, *values):
        found = dict(zip(_COLUMNS, row, strict=True))
        found["state"] = State(found["state"])
        found["status"] = found["status"] and Status(found["status"])
        found |= {flag: bool(found[flag]) for flag in ("use_cache", "shown", "refit")}
        found["score"] = found["score"] and Score(**json.loads(found["score"]))
        uploads.append(Upload(**found))
    return uploads


def uploads_of(database: Database, team: Team) -> list[Upload]:
    return find_uploads(database, "team = ?", team.id)


def numbered_upload(database: Database, team: Team, number: int) -> Upload:
    found = find_uploads(database, "team = ? AND number = ?", team.id, number)
    if not found:
        raise Refused(404, f'Team "{team.name}" has no upload {number}.')
    return found[0]


def public_predictions(database: Database, upload: Upload) -> bytes:
    """Empty for an upload that failed."""
    statement = "SELECT public_predictions FROM outputs WHERE upload = ?"
    return bytes(database.value(statement, upload.id) or b"")


def log_of(database: Database, upload: Upload) -> str:
    return (
        database.value("SELECT log FROM outputs WHERE upload = ?", upload.id) or "It has not run.\n"
    )
