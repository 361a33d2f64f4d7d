"""Keeps submissions/ in step with the entries that count, so that the server can be off."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from harness.competition.rules import Competition
from harness.entries.find import list_submissions
from harness.entries.names import team_key
from harness.errors import MachineError
from harness.server.choice import counting_upload
from harness.server.database import FOLDER, Database
from harness.server.teams import Team, all_teams, team_by_id
from harness.server.uploads import Upload, uploads_of
from harness.store.files import write_atomically

SET_ASIDE = "set-aside"


def mirror(
    competition: Competition,
    database: Database,
    team_ids: Iterable[int] | None = None,
    *,
    for_ranking: bool = False,
) -> list[str]:
    """Returns a notice for each file that was moved aside, and each team that was left behind.

    For a ranking no team may be left behind, but what the instructor has mended stands.
    """
    notices: list[str] = []
    # The database is read under the lock, so that the last to mirror has seen the last change.
    with FileLock(database.folder / "mirror.lock", mode=0o600):
        present = list_submissions(competition.submissions)[0]
        teams = (
            all_teams(database) if team_ids is None else (team_by_id(database, n) for n in team_ids)
        )
        for team in teams:
            try:
                for notice in _mirror_team(
                    competition, database, team, present, keep_mended=for_ranking
                ):
                    notices.append(notice)
            except OSError as error:
                behind = (
                    f'submissions/ is OUT OF DATE for team "{team.name}": {error}.\n'
                    "There is no ranking until that is mended."
                )
                if for_ranking:
                    raise MachineError(behind) from error
                notices.append(behind)
    return notices


def _mirror_team(
    competition: Competition,
    database: Database,
    team: Team,
    present: Mapping[str, Sequence[Path]],
    *,
    keep_mended: bool,
) -> Iterator[str]:
    uploads, paths = uploads_of(database, team), present.get(team_key(team.name), [])
    wanted = counting_upload(team, uploads, competition.rules)
    if not wanted and not team.disqualified:
        return
    held = {path: _held_upload(path, uploads) for path in paths}
    foreign = [path for path, digest in held.items() if digest is None]
    # A failed upload stands in only for a team that has nothing else.
    if wanted and wanted.failed and foreign:
        wanted = None
    elif keep_mended and wanted and any(p.lstat().st_mtime > wanted.arrived for p in foreign):
        yield (
            f"submissions/{foreign[0].name} was put there after its team's upload "
            f"{wanted.number}, and counts instead. Delete it to count the upload."
        )
        wanted = None
    else:
        for path in foreign:
            yield _set_aside(database, path)
    target = None
    if wanted:
        source = database.folder / wanted.path
        target = competition.submissions / source.name
        if held.get(target) != wanted.digest:
            competition.submissions.mkdir(exist_ok=True)
            # Drafted outside submissions/, where a kill would leave a stray.
            draft = database.folder / "mirror.draft"
            write_atomically(draft, source.read_bytes())
            shutil.move(draft, target)
    for path, digest in held.items():
        # Where letter case is ignored, TEAM.r and TEAM.R are one file.
        if digest and not (target and path.samefile(target)):
            path.unlink()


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
        f"submissions/{path.name} is none of its team's stored uploads, and no longer counts. "
        f"It is kept in {FOLDER}/{SET_ASIDE}/{folder.name}/."
    )
