"""What `run`, `verify` and `grades` need of a live competition, whether or not it is served.

Most competitions are never live, so the rest of the server is imported only for one that is.
"""

import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from harness.competition.config import RULES_FILE, read_competition
from harness.competition.rules import Competition
from harness.entries.names import team_key
from harness.errors import InputError
from harness.phrases import listed
from harness.pipeline.embargo import Embargo
from harness.server.database import FILE, FOLDER, Database
from harness.store.files import is_there
lazy from harness.reports.text import printable
lazy from harness.server.allowance import deadline_of
lazy from harness.server.choice import counting_upload, listed_upload
lazy from harness.server.mirror import mirror
lazy from harness.server.teams import all_teams
lazy from harness.server.uploads import uploads_of


@dataclass(frozen=True)
class Handover:
    notices: tuple[str, ...] = ()
    embargo: Embargo | None = None


def hand_over(folder: Path, *, final: bool) -> Handover:
    """Brings submissions/ up to date. What is `final` waits until every upload is scored."""
    if not is_there(folder / FOLDER / FILE):
        return Handover()
    competition = read_competition(folder)
    with closing(Database(competition.folder)) as database:
        if (unscored := unscored_notice(database)) and final:
            raise InputError(unscored)
        notices = (*filter(None, [unscored]), *mirror(competition, database, for_ranking=True))
        if not (until := _open_until(competition, database)):
            return Handover(notices)
        if final:
            return Handover((*notices, f"Uploads can still arrive, {until}."))
        rounded = (
            f"Uploads can still arrive, {until}. So these scores are rounded like the live ones, "
            "and only each team's log has the reason for its failure."
        )
        embargo = Embargo(competition.rules.live.decimals, _stand_ins(competition, database))
        return Handover((*notices, rounded), embargo)


def stand_ins(folder: Path) -> dict[str, Path | None]:
    """Those of an `Embargo`, to repeat a run that was under one."""
    if not is_there(folder / FOLDER / FILE):
        return {}
    with closing(Database(folder)) as database:
        return _stand_ins(read_competition(folder), database)


def unscored_notice(database: Database) -> str:
    """Empty unless an upload that came in time may yet change which entry counts."""
    rows = database.rows(
        "SELECT name, state = 'held' FROM uploads JOIN teams ON teams.id = team "
        "WHERE (status IS NULL OR state IN ('queued', 'running')) AND NOT disqualified"
    )
    if not rows:
        return ""
    names = printable(listed(sorted({name for name, _ in rows})))
    notice = (
        f"Uploads that came in time and are not scored yet: {len(rows):,}, from {names}.\n"
        "Let `harness serve` run until `harness live queue` is empty."
    )
    if any(held for _, held in rows):
        notice += " If one stays held, give it up with `harness live skip NAME --upload N`."
    return notice


def _open_until(competition: Competition, database: Database) -> str:
    """In words. Empty if it was never served, or no team can upload any more."""
    live = competition.rules.live
    teams = [team for team in all_teams(database) if team.token_digest and not team.disqualified]
    if not teams or not database.value("SELECT count(*) FROM basis"):
        return ""
    if live.deadline is None:
        return f"until you set a deadline under [live] in {RULES_FILE}"
    last = max(deadline_of(live, team) or 0 for team in teams)
    return f"until {live.spell(last)}" if time.time() <= last else ""


def _stand_ins(competition: Competition, database: Database) -> dict[str, Path | None]:
    rules, found = competition.rules, {}
    for team in all_teams(database) if rules.live.ladder else ():
        uploads = uploads_of(database, team)
        shown = listed_upload(team, uploads, rules)
        # With none listed, submissions/ may still hold one whose score was withdrawn.
        if uploads and (shown is None or shown != counting_upload(team, uploads, rules)):
            found[team_key(team.name)] = database.folder / shown.path if shown else None
    return found
