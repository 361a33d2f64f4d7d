"""The order in which uploads are scored, and their moves in and out of the queue."""

import time
from collections.abc import Mapping

from harness.server.database import Database
from harness.server.uploads import Cost, State, Upload, find_uploads

# Of the team in a query's row: its earliest upload that waits for its first attempt.
_FIRST_NEW = (
    "(SELECT min(own.id) FROM uploads AS own "
    "WHERE own.team = teams.id AND own.state = 'queued' AND own.cost = 'reserved')"
)


def _has(state: State) -> str:
    return f"EXISTS (SELECT 1 FROM uploads AS own WHERE team = teams.id AND state = '{state}')"


def places(database: Database) -> dict[int, int]:
    """By id, for new uploads and those that they wait for. A rescoring comes after them all."""
    teams = database.rows(
        f"SELECT id, {_has(State.RUNNING)}, last_served, {_FIRST_NEW} AS first FROM teams "
        "WHERE first AND NOT disqualified"
    )
    turns = []
    for team, running, *precedence in teams:
        own = database.rows(
            "SELECT id FROM uploads WHERE team = ? AND state = 'queued' AND status IS NULL "
            "ORDER BY id",
            team,
        )
        turns += [(turn, *precedence, upload) for turn, (upload,) in enumerate(own, running)]
    return {turn[-1]: place for place, turn in enumerate(sorted(turns), 1)}


def claim(database: Database) -> Upload | None:
    """Teams with new uploads go first, and the one served longest ago first among them.

    A team runs one entry at a time, so that slow ones cannot take every slot.
    """
    with database.transaction():
        team = database.value(
            f"SELECT id, {_FIRST_NEW} AS first FROM teams WHERE NOT disqualified "
            f"AND {_has(State.QUEUED)} AND NOT {_has(State.RUNNING)} "
            "ORDER BY first IS NULL, last_served, first LIMIT 1"
        )
        if team is None:
            return None
        # Those without a result go in order of arrival, as the Ladder rule must meet them.
        first = database.value(
            "SELECT id FROM uploads WHERE team = ? AND state = 'queued' "
            "ORDER BY status IS NOT NULL, id LIMIT 1",
            team,
        )
        database.rows("UPDATE uploads SET state = ? WHERE id = ?", State.RUNNING, first)
        database.rows("UPDATE teams SET last_served = ? WHERE id = ?", time.time(), team)
        return find_uploads(database, "id = ?", first)[0]


def hold(database: Database, upload: Upload) -> None:
    """Sets aside an upload that could not be scored, with any earlier result intact."""
    with database.transaction():
        database.rows("UPDATE uploads SET state = ? WHERE id = ?", State.HELD, upload.id)
        settle_cost(database, upload, Cost.FREE)


def settle_cost(database: Database, upload: Upload, cost: Cost) -> None:
    database.rows(
        "UPDATE uploads SET cost = ? WHERE id = ? AND cost = ?", cost, upload.id, Cost.RESERVED
    )


def retry(database: Database, upload: Upload) -> None:
    with database.transaction():
        database.rows(
            "UPDATE uploads SET state = 'queued' WHERE id = ? AND state = 'held'", upload.id
        )


def resume(database: Database) -> None:
    """At the start: what was cut off or held is done again."""
    with database.transaction():
        database.rows("UPDATE uploads SET state = 'queued' WHERE state IN ('running', 'held')")


def skip(database: Database, upload: Upload) -> None:
    """Takes it out of the queue. Without an earlier result it has failed, at no cost."""
    with database.transaction():
        database.rows("UPDATE uploads SET state = 'done' WHERE id = ?", upload.id)
        database.rows(
            "UPDATE uploads SET status = 'failed', message = ? WHERE id = ? AND status IS NULL",
            "Your instructor took it out of the queue before it was scored.",
            upload.id,
        )
        settle_cost(database, upload, Cost.FREE)


def rescore(database: Database, where: str = "1", *values: object) -> int:
    """Queues uploads for a fresh fit, and counts them. A running one is being scored already."""
    with database.transaction():
        database.rows(
            "UPDATE uploads SET state = 'queued', use_cache = 0 "
            f"WHERE state != 'running' AND {where}",
            *values,
        )
        return int(database.value("SELECT changes()"))


def rebase(database: Database, basis: Mapping[str, str]) -> list[str]:
    """Notes what results depend on. If any part differs, names it and withdraws every result."""
    with database.transaction():
        before = dict(database.rows("SELECT part, digest FROM basis"))
        changed = sorted(part for part in {*before, *basis} if before.get(part) != basis.get(part))
        if not changed:
            return []
        database.rows("DELETE FROM basis")
        for part, digest in basis.items():
            database.rows("INSERT INTO basis VALUES (?, ?)", part, digest)
        database.rows("DELETE FROM outputs")
        database.rows(
            "UPDATE uploads SET state = ?, status = NULL, message = '', score = NULL, shown = 0",
            State.QUEUED,
        )
        return changed if database.value("SELECT changes()") else []
