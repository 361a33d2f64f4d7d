"""Keeps submissions/ in step with the entries that count, so that the server can be off."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from harness.competition.rules import Competition
from harness.entries.find import list_submissions
from harness.entries.names import team_key
from harness.errors import MachineError
from harness.server.choice import counting_upload
from harness.server.database import FOLDER, Database
from harness.server.teams import team_by_id
from harness.server.uploads import Upload, uploads_of
from harness.store.files import write_atomically

SET_ASIDE = "set-aside"


def mirror(competition: Competition, database: Database, team_ids: Iterable[int]) -> list[str]:
    """Returns a notice for each file that was in the way, and was moved."""
    notices = []
    with _reporting_faults(), FileLock(database.folder / "mirror.lock", mode=0o600):
        competition.submissions.mkdir(exist_ok=True)
        present, _ = list_submissions(competition.submissions)
        for team_id in team_ids:
            # Read under the lock, so that the last to mirror has seen the last change.
            team = team_by_id(database, team_id)
            uploads = uploads_of(database, team)
            wanted = counting_upload(team, uploads, competition.rules)
            paths = present.get(team_key(team.name), [])
            # A failed upload stands in only for a team that has nothing else.
            if wanted and wanted.failed:
                foreign = any(_held_upload(path, uploads) is None for path in paths)
                wanted = None if foreign else wanted
            if wanted or team.disqualified:
                notices += _replace(competition, database, paths, uploads, wanted)
    return notices


def _replace(
    competition: Competition,
    database: Database,
    paths: Sequence[Path],
    uploads: Sequence[Upload],
    wanted: Upload | None,
) -> list[str]:
    held = {path: _held_upload(path, uploads) for path in paths}
    notices = [_set_aside(database, path) for path, digest in held.items() if digest is None]
    target = None
    if wanted:
        source = database.folder / wanted.path
        target = competition.submissions / source.name
        if held.get(target) != wanted.digest:
            # Drafted outside submissions/, where a kill would leave a stray.
            draft = database.folder / "mirror.draft"
            write_atomically(draft, source.read_bytes())
            shutil.move(draft, target)
    for path, digest in held.items():
        # Where letter case is ignored, TEAM.r and TEAM.R are one file.
        if digest and not (target and path.samefile(target)):
            path.unlink()
    return notices


def _held_upload(path: Path, uploads: Sequence[Upload]) -> str | None:
    """The file's digest, if it is a copy of one of these uploads and so can be lost."""
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return digest if any(upload.digest == digest for upload in uploads) else None


def _set_aside(database: Database, path: Path) -> str:
    (database.folder / SET_ASIDE).mkdir(mode=0o700, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="", dir=database.folder / SET_ASIDE))
    shutil.move(path, folder)
    return (
        f"submissions/{path.name} was not uploaded by its team, and no longer counts. "
        f"It is kept in {FOLDER}/{SET_ASIDE}/{folder.name}/."
    )


@contextmanager
def _reporting_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"submissions/ cannot be brought up to date: {error}.\n"
            "Mend that before `harness run --final`, and start `harness serve` once more."
        ) from error
