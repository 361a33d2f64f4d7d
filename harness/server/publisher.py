"""Follows the database, and keeps submissions/ and the live leaderboard up to date with it."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses.aliases import aliases
from harness.errors import InputError
from harness.reports.files import leaderboard_files
from harness.reports.pages.leaderboard import leaderboard_pages
from harness.scoring.leaderboard import Standing
from harness.server.choice import counting_upload, listed_upload
from harness.server.database import Database
from harness.server.documents import Document, version_of
from harness.server.journal import note, note_fault
from harness.server.mirror import mirror
from harness.server.public_scores import PublicScores
from harness.server.teams import Team, all_teams, team_by_id
from harness.server.uploads import Upload, public_predictions, uploads_of

POLL_SECONDS = 0.25
# Drawing holds the interpreter that also serves the page, and so slows each request that it meets.
# Resting this many times as long keeps those to a few in a hundred. A small class needs no rest.
REST_FACTOR = 50
BRIEF_SECONDS = 0.02
MAX_REST_SECONDS = 5


@dataclass(frozen=True)
class _Record:
    """A team as last read from the database."""

    team: Team
    uploads: Sequence[Upload]
    listed: Upload | None
    public: bytes
    """The listed upload's predictions."""


@dataclass(frozen=True)
class Snapshot:
    documents: Mapping[str, Document] = field(default_factory=dict)
    standings: Mapping[str, Standing] = field(default_factory=dict)
    """By a team's own name. Each holds the name that the leaderboard shows."""
    records: Mapping[int, _Record] = field(default_factory=dict)

    def reflects(self, upload: Upload) -> bool:
        """Whether the leaderboard and submissions/ have taken in this outcome."""
        own = self.records[upload.team].uploads if upload.team in self.records else ()
        return not upload.waiting and upload in own[upload.number - 1 : upload.number]

    def pick_of(self, team: Team) -> int | None:
        return self.records[team.id].team.pick if team.id in self.records else None


class Publisher:
    def __init__(self, competition: Competition, database: Database, scores: PublicScores) -> None:
        self._competition, self._database, self._scores = competition, database, scores
        self.snapshot = Snapshot()
        self._wake = threading.Event()
        self._touched: set[int] = set()
        self._version: int | None = None
        self._own_assets = {
            f"assets/{path.name}": path.read_bytes()
            for path in Path(__file__).with_name("assets").iterdir()
        }

    def touch(self, team_id: int) -> None:
        """This process has changed the team's results or its pick."""
        self._touched.add(team_id)
        self._wake.set()

    def follow(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._wake.wait(POLL_SECONDS)
            self._wake.clear()
            started = time.thread_time()
            try:
                self.refresh()
            except Exception as error:
                note_fault("The leaderboard was not updated", error)
                stopping.wait(MAX_REST_SECONDS)
            excess = max(0, time.thread_time() - started - BRIEF_SECONDS)
            stopping.wait(min(REST_FACTOR * excess, MAX_REST_SECONDS))

    def refresh(self) -> None:
        """Reads the teams that were touched, or all after a change by another process."""
        teams = [self._touched.pop() for _ in range(len(self._touched))]
        if (version := self._database.value("PRAGMA data_version")) != self._version:
            teams = [team.id for team in all_teams(self._database)]
        snapshot, before = self.snapshot, self.snapshot.records
        if snapshot.documents and not teams:
            return
        # If this fails, the next refresh reads all.
        self._version = None
        records = {**before, **{team: self._read(team) for team in teams}}
        self._mirror([t for t in teams if self._wants(records, t) != self._wants(before, t)])
        if not snapshot.documents or _listed(records) != _listed(before):
            snapshot = self._draw(_listed(records))
        self.snapshot, self._version = replace(snapshot, records=records), version

    def _read(self, team_id: int) -> _Record:
        database = self._database
        with database.transaction():
            team = team_by_id(database, team_id)
            uploads = uploads_of(database, team)
            listed = listed_upload(team, uploads, self._competition.rules)
            public = public_predictions(database, listed) if listed else b""
        return _Record(team, uploads, listed, public)

    def _wants(self, records: Mapping[int, _Record], team_id: int) -> object:
        """What a team's file in submissions/ depends on."""
        if not (record := records.get(team_id)):
            return None
        counting = counting_upload(record.team, record.uploads, self._competition.rules)
        return counting and counting.id, record.team.disqualified

    def _mirror(self, teams: Sequence[int]) -> None:
        """A fault here need not hold up the leaderboard, since any ranking catches up first."""
        try:
            for notice in mirror(self._competition, self._database, teams) if teams else ():
                note(notice)
        except (InputError, OSError) as error:
            note_fault("submissions/ was not updated", error)

    def _draw(self, entries: list[tuple[str, Upload, bytes]]) -> Snapshot:
        teams = [name for name, _, _ in entries]
        names = aliases(self._competition, teams) if self._competition.rules.grades.aliases else {}
        board = self._scores.leaderboard(entries).renamed(names)
        files = leaderboard_files(board)
        files |= leaderboard_pages(
            board,
            links=[("Your team", "team")],
            note=self._note(),
            scripts=[f"assets/reload.js?{version_of(files['leaderboard.json'])}"],
        )
        documents = {
            name: (_asset if name.startswith("assets/") else Document.of)(name, content)
            for name, content in (files | self._own_assets).items()
        }
        by_shown_name = {standing.team: standing for standing in board.entries}
        standings = {name: by_shown_name[names.get(name, name)] for name in teams}
        return Snapshot(documents, standings)

    def _note(self) -> str:
        live = self._competition.rules.live
        times = (("Opens", live.opens), ("Deadline", live.deadline))
        sentences = [f"{word}: {live.spell(when.timestamp())}." for word, when in times if when]
        if live.ladder:
            sentences.append("A new score is shown only when it clearly beats the team's last.")
        return " ".join([*sentences, "The final ranking uses other test rows, which stay private."])


def _listed(records: Mapping[int, _Record]) -> list[tuple[str, Upload, bytes]]:
    return [(one.team.name, one.listed, one.public) for one in records.values() if one.listed]


_asset = lru_cache(Document.of)
