"""Writes a run's outcome into the database."""

import json
import re
from dataclasses import asdict
from pathlib import PurePosixPath

from harness.records import Run, Status
from harness.reports.failure import log_text
from harness.reports.text import printable
from harness.server.database import Database
from harness.server.public_scores import PublicScores
from harness.server.queue import settle_cost
from harness.server.uploads import Cost, State, Upload, find_uploads


def record_result(
    database: Database, scores: PublicScores, upload: Upload, run: Run, *, ladder: bool
) -> None:
    ok = run.status is Status.OK
    public = scores.public_part(run.predictions["test"]) if ok else None
    score = public and json.dumps(asdict(scores.score(public)))
    with database.transaction():
        database.rows(
            "UPDATE uploads SET state = ?, status = ?, message = ?, score = ?, shown = ?, "
            "refit = ?, use_cache = 1 WHERE id = ?",
            State.DONE,
            run.status,
            _as_uploaded(printable(run.message), upload),
            score,
            ok,
            run.refit,
            upload.id,
        )
        database.rows(
            "REPLACE INTO outputs VALUES (?, ?, ?)",
            upload.id,
            public,
            _as_uploaded(log_text(run), upload),
        )
        settle_cost(database, upload, Cost.QUOTA if ok else Cost.ATTEMPT)
        if ladder:
            _climb_from(database, scores, upload)


def public_predictions(database: Database, upload: Upload) -> bytes:
    """Empty for an upload that failed."""
    statement = "SELECT public_predictions FROM outputs WHERE upload = ?"
    return bytes(database.value(statement, upload.id) or b"")


def _as_uploaded(text: str, upload: Upload) -> str:
    """An entry runs under its name in submissions/, which its team has never seen."""
    stored = re.escape(PurePosixPath(upload.path).name)
    return re.sub(rf"(?<![\w/.-]){stored}(?!\w)", lambda _: upload.filename, text)


def _climb_from(database: Database, scores: PublicScores, changed: Upload) -> None:
    """Later uploads are judged again too, since an old one that is rescored moves their bar."""
    best = None
    for upload in find_uploads(database, "team = ? AND status = ?", changed.team, Status.OK):
        shown = upload.shown
        if upload.id >= changed.id:
            shown = best is None or scores.climbs(
                public_predictions(database, upload), public_predictions(database, best)
            )
            database.rows("UPDATE uploads SET shown = ? WHERE id = ?", shown, upload.id)
        if shown:
            best = upload
