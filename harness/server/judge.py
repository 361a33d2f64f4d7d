"""Takes uploads off the queue and scores them, as many at a time as the sandbox has slots."""

import hashlib
import itertools
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from harness.entries.find import read_entry
from harness.errors import MachineError
from harness.records import Entry
from harness.server import queue
from harness.server.database import FOLDER, Database
from harness.server.fitter import Fitter
from harness.server.journal import note, note_fault
from harness.server.public_scores import PublicScores
from harness.server.results import record_result
from harness.server.teams import team_by_id
from harness.server.uploads import State, Upload, find_uploads

POLL_SECONDS = 0.5
RETRY_SECONDS = 5
HELD_SECONDS = 60
MOST_HELD_ROUNDS = 32


@dataclass
class Judge:
    database: Database
    scores: PublicScores
    fitter: Fitter
    on_outcome: Callable[[int], None]
    """Is told the team's id."""
    wake: threading.Event = field(default_factory=threading.Event)
    outcomes: Counter[tuple[int, int]] = field(default_factory=Counter)
    """By team and upload number, so that those who wait for one need not ask the database."""

    def work(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self.wake.clear()
            try:
                if upload := queue.claim(self.database):
                    self._attempt(upload, stopping)
                else:
                    self.wake.wait(POLL_SECONDS)
            except Exception as error:
                note_fault("The queue cannot be worked", error)
                stopping.wait(RETRY_SECONDS)

    def retry_held(self, stopping: threading.Event) -> None:
        """Half as often after each attempt, since an entry may itself be what fills the machine."""
        for round_number in itertools.count(1):
            if stopping.wait(HELD_SECONDS):
                return
            with suppress(MachineError):
                for upload in find_uploads(self.database, "state = ?", State.HELD):
                    doublings = max(0, self.outcomes[upload.team, upload.number] - 1)
                    if not round_number % min(2**doublings, MOST_HELD_ROUNDS):
                        queue.retry(self.database, upload)

    def _attempt(self, upload: Upload, stopping: threading.Event) -> None:
        team = team_by_id(self.database, upload.team).name
        subject = f"{team}, upload {upload.number}"
        try:
            run = self.fitter.fit(self._read(upload, team), use_cache=upload.use_cache)
            # An entry that is cut off by our stopping has not failed. It is redone at the start.
            if stopping.is_set():
                return
            record_result(self.database, self.scores, upload, run)
            note(f"{subject}: {run.status}. {run.message}".rstrip())
        except Exception as error:
            if stopping.is_set():
                return
            note_fault(f"{subject} is held, at no cost to the team, and will be retried", error)
            self._hold(upload, stopping)
        self.outcomes[upload.team, upload.number] += 1
        self.on_outcome(upload.team)

    def _read(self, upload: Upload, team: str) -> Entry:
        path = self.database.folder / upload.path
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != upload.digest:
            raise MachineError(f"{FOLDER}/{upload.path} is missing or changed. Restore it.")
        return read_entry(path, team)

    def _hold(self, upload: Upload, stopping: threading.Event) -> None:
        """Keeps trying on a full disk, since a running upload blocks its team's others."""
        while not stopping.is_set():
            try:
                return queue.hold(self.database, upload)
            except MachineError:
                stopping.wait(RETRY_SECONDS)
        return None
