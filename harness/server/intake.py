"""Takes an upload in: checked, then on disk, then in the database, and only then acknowledged."""

import hashlib
import os
import secrets
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from harness.competition.live_rules import LiveRules
from harness.entries.find import read_entry
from harness.entries.names import entry_suffix, is_archive
from harness.reports.text import printable
from harness.server.allowance import require_may_upload
from harness.server.database import Database
from harness.server.journal import note
from harness.server.refusal import FailureLimit, Refused
from harness.server.teams import Team, team_by_id
from harness.server.uploads import Upload, find_uploads

UPLOADS = "uploads"
FORMS = "a .py, .ipynb, .R or .csv file, or a .zip of a folder with model.py"


@dataclass(frozen=True)
class Parcel:
    filename: str
    content: BinaryIO
    arrived: float
    """When its last byte came, so that a slow upload cannot be begun early and finished late."""
    nonce: str
    """The same for a second click or a retry, which then counts once."""


def too_large(rules: LiveRules) -> Refused:
    return Refused(
        413,
        f"The upload is over the limit of {rules.upload_mb:g} MB. Leave out data and saved models.",
    )


class Intake:
    def __init__(
        self, database: Database, rules: LiveRules, on_upload: Callable[[], None] = lambda: None
    ) -> None:
        self._database, self._rules, self._on_upload = database, rules, on_upload
        self._malformed = FailureLimit("malformed uploads", count=20, seconds=300)
        # An entry is unpacked in memory, and a rush of large ones must not exhaust that.
        self._unpacking = threading.Semaphore(2)

    def accept(self, team: Team, parcel: Parcel) -> Upload:
        digest = hashlib.file_digest(parcel.content, "sha256").hexdigest()  # type: ignore[call-overload]
        size = parcel.content.seek(0, os.SEEK_END)
        nonce = parcel.nonce or secrets.token_hex()
        receipt = hashlib.sha256(f"{digest}{nonce!a}".encode()).hexdigest()
        if earlier := self._find(team, receipt):
            return earlier
        require_may_upload(self._database, self._rules, team, parcel.arrived)
        self._malformed.check(team.id)
        filename = printable(parcel.filename.replace("\\", "/").rpartition("/")[2])[-100:]
        suffix = ".zip" if is_archive(filename) else entry_suffix(filename)
        if size > self._rules.upload_bytes:
            raise too_large(self._rules)
        if not suffix:
            raise self._unusable(team, f'"{filename}" is not an entry, which is {FORMS}.')
        if not size:
            raise self._unusable(team, f"{filename} is empty. Save it, and upload it again.")
        # Named as in submissions/, so that `harness run` finds this very fit in the cache.
        path = self._database.folder / UPLOADS / secrets.token_hex(8) / (team.name + suffix)
        upload = None
        try:
            _write_durably(path, parcel.content)
            with self._unpacking:
                fault = read_entry(path).fault
            if fault:
                raise self._unusable(team, filename + fault.removeprefix(path.name))
            upload = self._record(team, parcel, filename, path, digest, receipt)
            note(f"{team.name}, upload {upload.number}: received {upload.filename}.")
            self._on_upload()
            return upload
        finally:
            if upload is None or self._database.folder / upload.path != path:
                shutil.rmtree(path.parent, ignore_errors=True)

    def _unusable(self, team: Team, message: str) -> Refused:
        self._malformed.record(team.id)
        return Refused(422, message)

    def _find(self, team: Team, receipt: str) -> Upload | None:
        found = find_uploads(self._database, "team = ? AND receipt = ?", team.id, receipt)
        return found[0] if found else None

    def _record(
        self, team: Team, parcel: Parcel, filename: str, path: Path, digest: str, receipt: str
    ) -> Upload:
        database = self._database
        with database.transaction():
            # Again under the write lock, since another upload may have come in meanwhile.
            if earlier := self._find(team, receipt):
                return earlier
            require_may_upload(database, self._rules, team_by_id(database, team.id), parcel.arrived)
            database.rows(
                "INSERT INTO uploads (team, number, receipt, filename, path, digest, arrived) "
                "SELECT ?1, count(*) + 1, ?2, ?3, ?4, ?5, ?6 FROM uploads WHERE team = ?1",
                team.id,
                receipt,
                filename,
                path.relative_to(database.folder).as_posix(),
                digest,
                parcel.arrived,
            )
            return find_uploads(database, "id = last_insert_rowid()")[0]


def _write_durably(path: Path, content: BinaryIO) -> None:
    path.parent.parent.mkdir(mode=0o700, exist_ok=True)
    path.parent.mkdir(mode=0o700)
    path.touch(0o600)
    content.seek(0)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    # A new name lasts through a power cut only once its folder is written too.
    for folder in path.parents[:3] if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
