"""Which of a team's uploads counts, and which the live leaderboard shows."""

from collections.abc import Sequence

from harness.competition.rules import Rules
from harness.records import Status
from harness.scoring.leaderboard import Score
from harness.server.allowance import require_open
from harness.server.database import Database
from harness.server.refusal import Refused
from harness.server.teams import Team
from harness.server.uploads import Upload, numbered_upload


def counting_upload(team: Team, uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """The team's pick or else its best. With only failures, the last, so that it is listed."""
    if team.disqualified or not uploads:
        return None
    picked = next((one for one in uploads if one.id == team.pick and not one.failed), None)
    only_failures = all(upload.failed for upload in uploads)
    return picked or best_upload(uploads, rules) or (uploads[-1] if only_failures else None)


def listed_upload(team: Team, uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """The one that counts, unless that would tell a score that is withheld."""
    counting = counting_upload(team, uploads, rules)
    if counting is None or counting.shown or counting.failed:
        return counting
    return best_upload(uploads, rules)


def best_upload(uploads: Sequence[Upload], rules: Rules) -> Upload | None:
    """By rounded scores, and the latest of equals: a finer order would tell more than they do."""
    told = {one: one.score for one in reversed(uploads) if one.shown and one.score}
    # Under the Ladder rule a later score beat the earlier ones, even where rounding hides that.
    order = Score.loss if rules.live.ladder else Score.order
    return min(told, key=lambda one: order(told[one], rules.scoring.rank_by), default=None)


def pick(
    database: Database, rules: Rules, team: Team, number: int | None, now: float
) -> int | None:
    """Returns the upload's id. Without a number, the best counts again."""
    require_open(rules.live, team, now)
    with database.transaction():
        upload = None if number is None else numbered_upload(database, team, number)
        if upload and upload.status is not Status.OK:
            raise Refused(409, f"Upload {number} has no score, so it cannot be the one to count.")
        picked = upload.id if upload else None
        database.rows("UPDATE teams SET pick = ? WHERE id = ?", picked, team.id)
    return picked
