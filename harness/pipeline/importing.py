"""`harness import`: from a bulk download into submissions/."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses.downloads import open_download
from harness.courses.origins import REPLACED, Action, Imported, Origin, read_origins, write_origins
from harness.entries.disk import is_folder, read_file, read_folder
from harness.entries.find import list_submissions, read_entry
from harness.entries.limits import Unusable
from harness.entries.names import entry_suffix, is_litter, team_key
from harness.errors import InputError


def import_download(
    competition: Competition, path: Path, *, prefix: str | None, overwrite: bool, dry_run: bool
) -> tuple[list[Imported], list[str]]:
    """What became of each hand-in, and the names in the download that were nobody's."""
    if path.resolve() in (competition.folder, competition.submissions):
        raise InputError(f"{path} is the competition itself.\nGive the path of the download.")
    origins = read_origins(competition.folder)
    present, _ = list_submissions(competition.submissions)
    results = []
    with open_download(path, prefix) as download:
        teams = _team_names(download.hand_ins, origins)
        for origin, read in download.hand_ins.items():
            team = teams[origin]
            try:
                action, note = _place(
                    competition,
                    team,
                    read(),
                    present.get(team_key(team), []),
                    overwrite=overwrite,
                    dry_run=dry_run,
                )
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


def _place(
    competition: Competition,
    team: str,
    files: dict[str, bytes],
    old: list[Path],
    *,
    overwrite: bool,
    dry_run: bool,
) -> tuple[Action, str]:
    # In the competition's folder, so that the finished entry arrives by one rename.
    with tempfile.TemporaryDirectory(prefix=".import-", dir=competition.folder) as staging:
        new = _write(Path(staging), team, files)
        fault = read_entry(new).fault
        if len(old) == 1 and _same(old[0], new):
            return Action.UNCHANGED, fault
        if old and not overwrite:
            return Action.KEPT, f"submissions/{old[0].name} differs from this one."
        if not dry_run:
            competition.submissions.mkdir(exist_ok=True)
            for path in old:
                _set_aside(path, competition.folder / REPLACED)
            new.rename(competition.submissions / new.name)
        return Action.REPLACED if old else Action.ADDED, fault


def _write(parent: Path, team: str, files: dict[str, bytes]) -> Path:
    if len(files) == 1 and (suffix := entry_suffix(name := next(iter(files)))):
        (parent / (team + suffix)).write_bytes(files[name])
        return parent / (team + suffix)
    (parent / team).mkdir()
    for name, content in files.items():
        (parent / team / name).parent.mkdir(parents=True, exist_ok=True)
        (parent / team / name).write_bytes(content)
    return parent / team


def _same(old: Path, new: Path) -> bool:
    read = read_folder if is_folder(new) else read_file
    try:
        return old.name == new.name and is_folder(old) == is_folder(new) and read(old) == read(new)
    except Unusable:
        return False


def _set_aside(path: Path, shelf: Path) -> None:
    number = 1
    while (target := shelf / str(number) / path.name).exists() or target.is_symlink():
        number += 1
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
