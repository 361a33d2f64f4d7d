"""What the instructor can do from the command line, whether or not the server is running."""

import csv
import io
import time
from dataclasses import dataclass
from pathlib import Path

from harness.competition.config import RULES_FILE
from harness.competition.live_rules import parse_moment
from harness.competition.rules import Competition
from harness.entries.names import team_key
from harness.errors import InputError
from harness.metrics import SCORE_WORDS
from harness.phrases import counted, listed
from harness.reports.layout import table
from harness.reports.text import printable, spreadsheet_text
from harness.server import queue, teams
from harness.server.allowance import allowance_of
from harness.server.choice import counting_upload
from harness.server.database import FOLDER, Database
from harness.server.mirror import mirror
from harness.server.uploads import State, find_uploads, log_of, numbered_upload, uploads_of
lazy from harness.server.roster_teams import roster_teams


@dataclass(frozen=True)
class Instructor:
    """Each method returns the text to print."""

    competition: Competition
    database: Database

    def add_team(self, name: str) -> str:
        for added, token in teams.add_teams(self.database, [name]).items():
            return f'Added team "{added}". Its token is shown only this once:\n{token}'
        raise InputError(
            f'There is a team "{name}" already.\n'
            "If it has lost its token, give it a new one with `harness teams token NAME`."
        )

    def add_roster(self, path: Path) -> tuple[str, str]:
        """A CSV table of the new teams with their tokens, and a summary."""
        names, alone = roster_teams(path)
        tokens = teams.add_teams(self.database, names)
        out = io.StringIO()
        rows = [(spreadsheet_text(name), token) for name, token in tokens.items()]
        csv.writer(out, lineterminator="\n").writerows([("team", "token"), *rows])
        summary = f"Added {counted(len(tokens), 'team')}. Tokens are shown only this once."
        if len(tokens) < len(set(map(team_key, names))):
            summary += " Teams that were there already keep theirs."
        if alone:
            summary += f" No team, and so no token: {printable(listed(alone))}."
        return out.getvalue(), summary

    def new_token(self, name: str) -> str:
        team = teams.team_by_name(self.database, name)
        token = teams.replace_token(self.database, team)
        return f'The old token of "{team.name}" is void. This is shown only once:\n{token}'

    def revoke(self, name: str) -> str:
        team = teams.team_by_name(self.database, name)
        teams.revoke_token(self.database, team)
        return (
            f'Team "{team.name}" is signed out, and its token is void. Its entries still count.\n'
            "`harness teams token NAME` gives it a new one."
        )

    def list_teams(self) -> str:
        rules, rows = self.competition.rules, []
        for team in teams.all_teams(self.database):
            uploads = uploads_of(self.database, team)
            counting = counting_upload(team, uploads, rules)
            notes = {
                "disqualified": team.disqualified,
                "token revoked": team.token_digest is None,
                "picked by the team": counting and counting.id == team.pick,
                f"extended to {rules.live.spell(team.deadline or 0)}": team.deadline,
            }
            left = allowance_of(self.database, rules.live, team, time.time())
            number = counting.number if counting and not counting.failed else None
            remarks = ", ".join(note for note, holds in notes.items() if holds)
            rows.append((team.name, len(uploads), number, left.quota_left, remarks))
        if not rows:
            return "There are no teams. Add one with `harness teams add NAME`."
        return table(rows, ("Team", "Uploads", "Counts", "Quota left", "Notes"))

    def show_queue(self) -> str:
        places = queue.places(self.database)
        names = {one.id: one.name for one in teams.all_teams(self.database) if not one.disqualified}
        uploads = find_uploads(self.database, "state != ?", State.DONE)
        uploads = [one for one in uploads if one.team in names]
        shown = [one for one in uploads if one.id in places or one.state is not State.QUEUED]
        shown.sort(key=lambda one: (one.state is State.HELD, places.get(one.id, 0)))
        spell = self.competition.rules.live.spell
        rows = [
            (places.get(one.id), one.state, names[one.team], one.number, spell(one.arrived))
            for one in shown
        ]
        parts = [table(rows, ("Place", "State", "Team", "Upload", "Arrived"))] if rows else []
        if again := len(uploads) - len(shown):
            parts.append(f"Queued to be scored again: {counted(again, 'upload')}.")
        return "\n".join(parts) or "The queue is empty."

    def history(self, name: str, number: int | None) -> str:
        team, rules = teams.team_by_name(self.database, name), self.competition.rules
        if number is not None:
            upload = numbered_upload(self.database, team, number)
            return f"{FOLDER}/{upload.path}\n{log_of(self.database, upload).rstrip()}"
        rank_by = rules.scoring.rank_by
        rows = [
            (
                one.number,
                rules.live.spell(one.arrived),
                one.status if one.state is State.DONE else one.state,
                one.score and one.score.value(rank_by),
                one.message,
            )
            for one in uploads_of(self.database, team)
        ]
        if not rows:
            return f'Team "{team.name}" has uploaded nothing.'
        headers = ("Upload", "Arrived", "Result", SCORE_WORDS[rank_by], "Message")
        return table(rows, headers, floats=f".{rules.live.decimals}f")

    def rescore(self, name: str | None, number: int | None) -> str:
        database = self.database
        if name is None:
            count = queue.rescore(database)
        elif number is None:
            count = queue.rescore(database, "team = ?", teams.team_by_name(database, name).id)
        else:
            upload = numbered_upload(database, teams.team_by_name(database, name), number)
            count = queue.rescore(database, "id = ?", upload.id)
        return (
            f"Queued {counted(count, 'upload')} for `harness serve` to fit afresh, "
            "at no cost to any quota."
        )

    def skip(self, name: str, number: int) -> str:
        team = teams.team_by_name(self.database, name)
        upload = numbered_upload(self.database, team, number)
        subject = f'Upload {number} of "{team.name}"'
        if upload.state is State.DONE:
            raise InputError(f"{subject} is not in the queue. `harness live queue` shows what is.")
        queue.skip(self.database, upload)
        outcome = "keeps its earlier result" if upload.status else "counts as failed, at no cost"
        return f"{subject} {outcome}. `harness live rescore` would queue it again."

    def disqualify(self, name: str, *, undo: bool) -> str:
        team = teams.team_by_name(self.database, name)
        teams.set_disqualified(self.database, team, not undo)
        notices = mirror(self.competition, self.database, [team.id])
        if undo:
            return "\n".join([*notices, f'Team "{team.name}" takes part again.'])
        outcome = (
            f'Team "{team.name}" is disqualified: it is off the leaderboard and out of '
            "submissions/, and cannot upload. Its uploads are kept, and --undo restores it."
        )
        return "\n".join([*notices, outcome])

    def extend(self, name: str, typed: str | None) -> str:
        team, live = teams.team_by_name(self.database, name), self.competition.rules.live
        if live.deadline is None:
            raise InputError(
                f"There is no deadline to extend. Set it under [live] in {RULES_FILE}."
            )
        general = live.deadline.timestamp()
        try:
            deadline = None if typed is None else parse_moment(typed).timestamp()
        except ValueError as error:
            raise InputError(str(error)) from None
        if deadline is not None and deadline <= general:
            raise InputError(
                f"{live.spell(deadline)} is not after the deadline, {live.spell(general)}.\n"
                "Give a later time, or take an extension back with --undo."
            )
        teams.set_deadline(self.database, team, deadline)
        return f'The deadline of "{team.name}" is {live.spell(deadline or general)}.'
