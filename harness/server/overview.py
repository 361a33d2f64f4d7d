"""What a team is told about itself, as plain values for the API and for its page."""

import time
from dataclasses import asdict
from typing import Any

from harness.records import Status
from harness.server import queue
from harness.server.allowance import allowance_of, deadline_of, require_may_upload, require_open
from harness.server.choice import counting_upload
from harness.server.live import Live
from harness.server.refusal import Refused
from harness.server.teams import Team, team_by_id
from harness.server.uploads import State, Upload, uploads_of

WITHHELD = (
    "It ran, but does not beat your best by one standard error, so the Ladder rule withholds "
    "its score."
)
HELD = (
    "The server could not score it, through no fault of yours. It is kept, costs no quota, and "
    "will be tried again."
)


def overview(live: Live, team: Team) -> dict[str, Any]:
    database, rules, now = live.database, live.competition.rules, time.time()
    snapshot = live.publisher.snapshot
    team = team_by_id(database, team.id)
    with database.transaction():
        uploads = uploads_of(database, team)
        places = queue.places(database) if any(one.state is State.QUEUED for one in uploads) else {}
    counting = counting_upload(team, uploads, rules)
    left = allowance_of(database, rules.live, team, now)
    deadline = deadline_of(rules.live, team)
    standing = snapshot.standings.get(team.name)
    may_pick, barred = False, None
    try:
        require_open(rules.live, team, now)
        may_pick = True
        require_may_upload(database, rules.live, team, now)
    except Refused as refusal:
        barred = str(refusal)
    return {
        "team": team.name,
        "listed_as": standing and standing.team,
        "rank": standing and standing.rank,
        "ranked": sum(one.rank is not None for one in snapshot.standings.values()),
        "rank_by": rules.scoring.rank_by,
        "decimals": rules.live.decimals,
        "baseline": asdict(live.judge.scores.baseline),
        "deadline": deadline and rules.live.spell(deadline),
        "daily_quota": rules.live.daily_quota,
        "quota_left": left.quota_left,
        "attempts_left": left.attempts_left,
        "renews": rules.live.spell(left.renews),
        "upload_bytes": rules.live.upload_bytes,
        "barred": barred,
        "may_pick": may_pick,
        "counts": counting.number if counting and not counting.failed else None,
        "picked": bool(counting and counting.id == team.pick),
        "uploads": [
            {
                **_outcome(upload),
                "arrived": rules.live.spell(upload.arrived),
                "place": places.get(upload.id),
                "published": snapshot.reflects(upload),
            }
            for upload in uploads
        ],
    }


def _outcome(upload: Upload) -> dict[str, Any]:
    if upload.state is State.HELD:
        message = HELD
    elif upload.status is Status.OK and not upload.shown:
        message = f"{WITHHELD} {upload.message}".strip()
    else:
        message = upload.message
    return {
        "number": upload.number,
        "filename": upload.filename,
        "state": upload.state,
        "status": upload.status,
        "message": message,
        "score": asdict(upload.score) if upload.score and upload.shown else None,
    }
