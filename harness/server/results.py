"""Writes a run's outcome into the database."""

import json
import re
from dataclasses import asdict
from pathlib import PurePosixPath

from harness.records import Run, Status
from harness.reports.failure import log_text
from harness.reports.text import printable
from harness.server.choice import best_upload
from harness.server.database import Database
from harness.server.public_scores import PublicScores
from harness.server.queue import settle_cost
from harness.server.uploads import Cost, State, Upload, find_uploads, public_predictions


def record_result(database: Database, scores: PublicScores, upload: Upload, run: Run) -> None:
    ok, ladder = run.status is Status.OK, scores.rules.live.ladder
    public = scores.public_part(run.predictions["test"]) if ok else None
    score = scores.score(public) if public else None
    with database.transaction():
        database.rows(
            "UPDATE uploads SET state = ?, status = ?, message = ?, score = ?, shown = ?, "
            "refit = ?, use_cache = 1 WHERE id = ?",
            State.DONE,
            run.status,
            _as_uploaded(printable(run.message), upload),
            score and json.dumps(asdict(score)),
            ok and (upload.shown or not ladder),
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
        withheld = find_uploads(database, "team = ? AND status = 'ok' AND NOT shown", upload.team)
        # If a score that was told has changed, so has the bar for the others.
        moved = upload.shown and upload.score != score
        for one in withheld:
            if moved or one.id == upload.id:
                _climb(database, scores, one)


def _as_uploaded(text: str, upload: Upload) -> str:
    """An entry runs under its name in submissions/, which its team has never seen."""
    stored = re.escape(PurePosixPath(upload.path).name)
    return re.sub(rf"(?<![\w/.-]){stored}(?!\w)", lambda _: upload.filename, text)


def _climb(database: Database, scores: PublicScores, upload: Upload) -> None:
    """Tells a withheld score if it beats the team's best. What was told is never withheld again."""
    told = find_uploads(database, "team = ? AND shown", upload.team)
    best = best_upload(told, scores.rules)
    public = public_predictions(database, upload)
    if best is None or scores.climbs(public, public_predictions(database, best)):
        database.rows("UPDATE uploads SET shown = 1 WHERE id = ?", upload.id)
