"""When a team may upload, and how much of today's allowance it has left."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from harness.competition.live_rules import LiveRules
from harness.server.database import Database
from harness.server.refusal import Refused
from harness.server.teams import Team
from harness.server.uploads import Cost


@dataclass(frozen=True)
class Allowance:
    quota_left: int
    attempts_left: int
    reserved: int
    """Uploads that hold a place in the quota while they wait."""
    free: int
    renews: float


def deadline_of(rules: LiveRules, team: Team) -> float | None:
    if rules.deadline is None:
        return None
    return max(rules.deadline.timestamp(), team.deadline or 0)


def allowance_of(database: Database, rules: LiveRules, team: Team, now: float) -> Allowance:
    today = datetime.fromtimestamp(now, rules.zone).date()
    start, end = (
        datetime.combine(today + timedelta(days), time(), rules.zone).timestamp() for days in (0, 1)
    )
    statement = "SELECT cost FROM uploads WHERE team = ? AND arrived >= ? AND arrived < ?"
    costs = Counter(cost for (cost,) in database.rows(statement, team.id, start, end))
    scored = costs[Cost.QUOTA] + costs[Cost.RESERVED]
    return Allowance(
        quota_left=max(0, rules.daily_quota - scored),
        attempts_left=max(0, rules.attempts - scored - costs[Cost.ATTEMPT]),
        reserved=costs[Cost.RESERVED],
        free=costs[Cost.FREE],
        renews=end,
    )


def require_started(rules: LiveRules, now: float) -> None:
    if rules.opens and now < rules.opens.timestamp():
        raise Refused(403, f"The competition opens at {rules.spell(rules.opens.timestamp())}.")


def require_open(rules: LiveRules, team: Team, now: float) -> None:
    if team.disqualified:
        raise Refused(403, "Your team is disqualified. Speak to your instructor.")
    require_started(rules, now)
    deadline = deadline_of(rules, team)
    if deadline is not None and now > deadline:
        raise Refused(403, f"The deadline passed at {rules.spell(deadline)}.")


def require_may_upload(database: Database, rules: LiveRules, team: Team, now: float) -> None:
    require_open(rules, team, now)
    left = allowance_of(database, rules, team, now)
    if left.free >= rules.attempts:
        raise Refused(503, "The server cannot score your uploads at present. Tell your instructor.")
    if not left.attempts_left:
        used = f"Today's cap on attempts ({rules.attempts}), failed ones included, is reached."
        advice = " Rehearse with `harness check` in the kit."
    elif not left.quota_left:
        used = f"Today's quota of scored entries ({rules.daily_quota}) is used up."
        advice = " A waiting entry that fails gives its place back." if left.reserved else ""
    else:
        return
    renewal = f" It renews at {rules.spell(left.renews)}."
    if (deadline := deadline_of(rules, team)) and deadline < left.renews:
        renewal = " It does not renew before the deadline."
    raise Refused(429, used + renewal + advice, retry_seconds=left.renews - now)
