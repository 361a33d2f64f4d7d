"""The order in which uploads are scored, and their moves in and out of the queue."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping

from harness.server.database import Database
from harness.server.uploads import Cost, State, Upload, find_uploads


def waiting_order(database: Database) -> list[int]:
    """The ids of queued uploads. Teams take turns, and the one served longest ago goes first."""
    rows = database.rows(
        "SELECT uploads.id, team, state, cost != ?, last_served FROM uploads "
        "JOIN teams ON teams.id = team WHERE state IN (?, ?) AND NOT disqualified ORDER BY 4, 1",
        Cost.RESERVED,
        State.QUEUED,
        State.RUNNING,
    )
    turns = Counter(team for _, team, state, _, _ in rows if state == State.RUNNING)
    keyed = []
    for upload, team, state, again, last_served in rows:
        if state == State.QUEUED:
            # New uploads go before a rescoring of old ones, which may be thousands.
            keyed.append((again, turns[team], last_served, upload))
            turns[team] += 1
    return [key[-1] for key in sorted(keyed)]


def claim(database: Database) -> Upload | None:
    """A team runs one entry at a time, so that slow ones cannot take every slot."""
    with database.transaction():
        blocked = database.rows(
            "SELECT id FROM uploads WHERE state = ? "
            "AND team IN (SELECT team FROM uploads WHERE state = ?)",
            State.QUEUED,
            State.RUNNING,
        )
        skipped = {upload for (upload,) in blocked}
        first = next((upload for upload in waiting_order(database) if upload not in skipped), None)
        if first is None:
            return None
        database.rows("UPDATE uploads SET state = ? WHERE id = ?", State.RUNNING, first)
        (upload,) = find_uploads(database, "id = ?", first)
        database.rows("UPDATE teams SET last_served = ? WHERE id = ?", time.time(), upload.team)
        return upload


def hold(database: Database, upload: Upload) -> None:
    """Sets aside an upload that could not be scored, with any earlier result intact."""
    with database.transaction():
        database.rows("UPDATE uploads SET state = ? WHERE id = ?", State.HELD, upload.id)
        settle_cost(database, upload, Cost.FREE)


def settle_cost(database: Database, upload: Upload, cost: Cost) -> None:
    database.rows(
        "UPDATE uploads SET cost = ? WHERE id = ? AND cost = ?", cost, upload.id, Cost.RESERVED
    )


def requeue(database: Database, state: State) -> None:
    with database.transaction():
        database.rows("UPDATE uploads SET state = ? WHERE state = ?", State.QUEUED, state)


def rescore(database: Database, uploads: Iterable[Upload]) -> None:
    """Queues uploads for a fresh fit. One that is running is being scored already."""
    with database.transaction():
        for upload in uploads:
            database.rows(
                "UPDATE uploads SET state = ?, use_cache = 0 WHERE id = ? AND state != ?",
                State.QUEUED,
                upload.id,
                State.RUNNING,
            )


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
