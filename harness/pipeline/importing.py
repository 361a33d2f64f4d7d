"""`harness import`: from a bulk download into submissions/."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses.downloads import open_download
from harness.courses.origins import REPLACED, Action, Imported, Origin, read_origins, write_origins
from harness.entries.disk import read_path
from harness.entries.find import entry_from, list_submissions
from harness.entries.limits import Unusable
from harness.entries.names import entry_suffix, is_litter, team_key
from harness.errors import InputError

_Content = bytes | dict[str, bytes]


def import_download(
    competition: Competition, path: Path, *, prefix: str | None, overwrite: bool, dry_run: bool
) -> tuple[list[Imported], list[str]]:
    """What became of each hand-in, and the names in the download that were nobody's."""
    if path.resolve() in (competition.folder, competition.submissions):
        raise InputError(f"{path} is the competition itself.\nGive the path of the download.")
    origins = read_origins(competition.folder)
    present, _ = list_submissions(competition.submissions)
    results = []
    with (
        open_download(path, prefix) as download,
        # In the competition's folder, so that a finished entry arrives by one rename.
        tempfile.TemporaryDirectory(prefix=".import-", dir=competition.folder) as staging,
    ):
        teams = _team_names(download.hand_ins, origins)
        for origin, read in download.hand_ins.items():
            team = teams[origin]
            try:
                name, content = _named(team, read())
                old = present.get(team_key(team), [])
                action, note = Action.REPLACED if old else Action.ADDED, _fault(name, content)
                if len(old) == 1 and _holds(old[0], name, content):
                    action = Action.UNCHANGED
                elif old and not overwrite:
                    action, note = Action.KEPT, f"submissions/{old[0].name} differs from this one."
                elif not dry_run:
                    _place(competition, Path(staging) / name, content, old)
            except Unusable as fault:
                action, note = Action.REFUSED, f"It {str(fault).strip()}"
            except OSError as error:
                action, note = Action.REFUSED, f"It cannot be written: {error.strerror}."
            if action is Action.UNCHANGED and origin.system != "canvas":
                # Only Canvas says what is late, so a mark that the instructor set stays.
                late = team in origins and origins[team].late
                origin = origin.model_copy(update={"late": late})
            if action not in (Action.KEPT, Action.REFUSED):
                origins[team] = origin
            results.append(Imported(team, origin, action, note))
    if not dry_run:
        write_origins(competition.folder, origins)
    return sorted(results, key=lambda result: team_key(result.team)), download.unclaimed


def _team_names(arriving: Iterable[Origin], known: dict[str, Origin]) -> dict[Origin, str]:
    """A hand-in keeps its team from one import to the next. Namesakes are told apart by id."""
    by_owner = {origin.owner: team for team, origin in known.items()}
    taken = set(map(team_key, known))
    wishes = {origin: _file_name(origin.name) for origin in arriving}
    wished = Counter(map(team_key, wishes.values()))
    teams = {}
    for origin, wish in wishes.items():
        team = by_owner.pop(origin.owner, None)
        if team is None:
            clashes = wished[team_key(wish)] > 1 or team_key(wish) in taken
            team = stem = f"{wish}-{origin.id}" if clashes and origin.id else wish
            number = 1
            while team_key(team) in taken:
                team = f"{stem}-{(number := number + 1)}"
            taken.add(team_key(team))
        teams[origin] = team
    return teams


def _file_name(name: str) -> str:
    safe = re.sub(r"[\x00-\x1f/\\]", "_", name).lstrip(". ~$")
    safe = safe.encode()[:200].decode(errors="ignore").strip()
    return f"team{safe}" if not safe or is_litter(safe) else safe


def _named(team: str, files: dict[str, bytes]) -> tuple[str, _Content]:
    """A lone entry file needs no folder."""
    if len(files) == 1 and (suffix := entry_suffix(name := next(iter(files)))):
        return team + suffix, files[name]
    return team, files


def _fault(name: str, content: _Content) -> str:
    try:
        entry_from(name, name, content)
    except Unusable as fault:
        return f"It {fault}"
    return ""


def _holds(path: Path, name: str, content: _Content) -> bool:
    try:
        return path.name == name and read_path(path) == content
    except Unusable:
        return False


def _place(competition: Competition, draft: Path, content: _Content, old: list[Path]) -> None:
    if isinstance(content, bytes):
        draft.write_bytes(content)
    else:
        draft.mkdir()
        for name, file in content.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(file)
    competition.submissions.mkdir(exist_ok=True)
    for path in old:
        _set_aside(path, competition.folder / REPLACED)
    draft.rename(competition.submissions / draft.name)


def _set_aside(path: Path, shelf: Path) -> None:
    number = 1
    while (target := shelf / str(number) / path.name).exists() or target.is_symlink():
        number += 1
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
