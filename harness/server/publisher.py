"""Follows the database, and keeps submissions/ and the live leaderboard up to date with it."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses.aliases import aliases
from harness.reports.files import leaderboard_files
from harness.reports.pages.leaderboard import leaderboard_pages
from harness.scoring.leaderboard import Standing
from harness.server.choice import counting_upload, listed_upload
from harness.server.database import Database
from harness.server.documents import Document, version_of
from harness.server.journal import note, note_fault
from harness.server.mirror import mirror
from harness.server.public_scores import PublicScores
from harness.server.results import public_predictions
from harness.server.teams import all_teams
from harness.server.uploads import Upload, uploads_by_team

POLL_SECONDS = 0.25
# Drawing holds the interpreter that also serves the page, and so slows each request that it meets.
# Resting this many times as long keeps those to a few in a hundred. A small class needs no rest.
REST_FACTOR = 50
BRIEF_SECONDS = 0.02
MAX_REST_SECONDS = 5


@dataclass(frozen=True)
class Snapshot:
    documents: Mapping[str, Document] = field(default_factory=dict)
    standings: Mapping[str, Standing] = field(default_factory=dict)
    """By a team's own name. Each holds the name that the leaderboard shows."""
    settled: frozenset[int] = frozenset()
    """The uploads whose outcome this reflects."""
    changes: int = 0
    """How many of the server's own changes to the database it reflects."""


class Publisher:
    def __init__(self, competition: Competition, database: Database, scores: PublicScores) -> None:
        self._competition, self._database, self._scores = competition, database, scores
        self.snapshot = Snapshot()
        self.wake = threading.Event()
        self._revision: object = None
        self._listed: dict[str, Upload] | None = None
        self._mirrored: dict[int, object] = {}
        self._own_assets = {
            f"assets/{path.name}": path.read_bytes()
            for path in Path(__file__).with_name("assets").iterdir()
        }

    def follow(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self.wake.wait(POLL_SECONDS)
            self.wake.clear()
            started = time.thread_time()
            try:
                self.refresh()
            except Exception as error:
                note_fault("The leaderboard was not updated", error)
                stopping.wait(MAX_REST_SECONDS)
            excess = max(0, time.thread_time() - started - BRIEF_SECONDS)
            stopping.wait(min(REST_FACTOR * excess, MAX_REST_SECONDS))

    def refresh(self) -> None:
        database, rules = self._database, self._competition.rules
        if (revision := database.revision()) == self._revision:
            return
        with database.transaction():
            uploads = uploads_by_team(database, all_teams(database))
            found = {team.name: listed_upload(team, own, rules) for team, own in uploads.items()}
            listed = {name: upload for name, upload in found.items() if upload}
            changed = listed != self._listed
            entries = [
                (name, upload, public_predictions(database, upload))
                for name, upload in listed.items()
                if changed
            ]
        snapshot = self._draw(entries) if changed else self.snapshot
        counting = {team: counting_upload(team, own, rules) for team, own in uploads.items()}
        try:
            self._mirror({t.id: (one and one.id, t.disqualified) for t, one in counting.items()})
        finally:
            settled = (one.id for own in uploads.values() for one in own if not one.waiting)
            self.snapshot = replace(snapshot, settled=frozenset(settled), changes=revision[0])
            self._listed = listed
        self._revision = revision

    def _mirror(self, wanted: dict[int, object]) -> None:
        if stale := [team for team in wanted if wanted[team] != self._mirrored.get(team)]:
            for notice in mirror(self._competition, self._database, stale):
                note(notice)
            self._mirrored = wanted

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


_asset = lru_cache(Document.of)
