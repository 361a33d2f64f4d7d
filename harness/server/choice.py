"""Which of a team's uploads counts, and which the live leaderboard shows."""

from collections.abc import Sequence

from harness.competition.rules import Rules
from harness.records import Status
from harness.server.allowance import require_open
from harness.server.database import Database
from harness.server.refusal import Refused
from harness.server.teams import Team
from harness.server.uploads import Upload, find_uploads


def counting_upload(team: Team, uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """The team's pick or else its best. With only failures, the last, so that it is listed."""
    if team.disqualified or not uploads:
        return None
    picked = next((one for one in uploads if one.id == team.pick and not one.failed), None)
    only_failures = all(upload.failed for upload in uploads)
    return picked or _best(uploads, rules) or (uploads[-1] if only_failures else None)


def listed_upload(team: Team, uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """The one that counts, unless that would tell a score that is withheld."""
    counting = counting_upload(team, uploads, rules)
    if counting is None or counting.shown or counting.failed:
        return counting
    return _best(uploads, rules)


def _best(uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """By rounded scores, and the latest of equals: a finer order would tell more than they do."""
    latest_first = [upload for upload in reversed(uploads) if upload.shown]
    if rules.live.ladder:
        return next(iter(latest_first), None)
    rank_by = rules.scoring.rank_by
    return min(
        latest_first, key=lambda one: one.score.order(rank_by) if one.score else (), default=None
    )


def numbered_upload(database: Database, team: Team, number: int) -> Upload:
    found = find_uploads(database, "team = ? AND number = ?", team.id, number)
    if not found:
        raise Refused(404, f'Team "{team.name}" has no upload {number}.')
    return found[0]


def pick(database: Database, rules: Rules, team: Team, number: int | None, now: float) -> None:
    """Without a number, the best counts again."""
    require_open(rules.live, team, now)
    with database.transaction():
        upload = None if number is None else numbered_upload(database, team, number)
        if upload and upload.status is not Status.OK:
            raise Refused(409, f"Upload {number} has no score, so it cannot be the one to count.")
        database.rows("UPDATE teams SET pick = ? WHERE id = ?", upload and upload.id, team.id)
