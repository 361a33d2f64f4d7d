"""Turns what is in submissions/ into entries. A fault is that team's result, never an exception."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from harness.entries.archive import opening_lone_zip, unpack
from harness.entries.disk import is_environment, is_folder, read_path
from harness.entries.limits import Unusable
from harness.entries.main_file import choose_main
from harness.entries.names import entry_suffix, form_of, is_archive, is_litter, readable, team_key
from harness.errors import InputError, did_you_mean
from harness.records import Entry

ENTRY_FORMS = "a .py, .ipynb, .R, .csv or .zip file, or a folder with model.py"


def find_entries(submissions: Path) -> tuple[list[Entry], list[str]]:
    """One entry per team, in order of name, and the names of the files that are no entry."""
    by_team, strays = list_submissions(submissions)
    # Teams' folders often repeat the kit's data, which is then held once.
    shared: dict[bytes, bytes] = {}
    entries = [
        replace(entry, files={name: shared.setdefault(c, c) for name, c in entry.files.items()})
        for entry in map(_read_team, by_team.values())
    ]
    return sorted(entries, key=lambda entry: entry.team), strays


def list_submissions(submissions: Path) -> tuple[dict[str, list[Path]], list[str]]:
    """Each team's paths by its `team_key`, and the strays. No file is opened."""
    try:
        names = sorted(os.listdir(submissions))
    except FileNotFoundError:
        names = []
    except OSError as error:
        raise InputError(
            f"{submissions} cannot be listed: {error.strerror}. "
            "It should be a folder with one entry per team."
        ) from error
    by_team: defaultdict[str, list[Path]] = defaultdict(list)
    strays = []
    for name in names:
        path = submissions / name
        if is_litter(name) or is_environment(path):
            continue
        key = team_key(team_of(path))
        could_be_entry = entry_suffix(name) or is_folder(path) or os.path.islink(path)
        if could_be_entry and key and not name.startswith((".", "~$")):
            by_team[key].append(path)
        else:
            strays.append(readable(name))
    return dict(by_team), strays


def team_of(path: Path) -> str:
    name = readable(path.name)
    return name if is_folder(path) else name.removesuffix(entry_suffix(name))


def read_entry(path: Path, team: str | None = None) -> Entry:
    # Not resolve(), which would follow a link; "." still needs a name.
    path = Path(os.path.abspath(path))
    source = readable(path.name)
    team = team or team_of(path)
    try:
        return entry_from(team, source, read_path(path))
    except Unusable as fault:
        return Entry(team, source, fault=f"{_shown(path)} {str(fault).strip()}")


def entry_from(team: str, source: str, content: bytes | dict[str, bytes]) -> Entry:
    """From a file's bytes, or a folder's files. Raises `Unusable`."""
    if isinstance(content, dict):
        files = opening_lone_zip(content)
    elif is_archive(source):
        files = unpack(content)
    elif form_of(source):
        files = {source: content}
    else:
        raise Unusable(f"is not an entry, which is {ENTRY_FORMS}.")
    main, kept = choose_main(files)
    form = form_of(main)
    assert form is not None
    return Entry(team, source, form, main, kept)


def resolve_entry(folder: Path, typed: str) -> Entry:
    """The entry at a path, or that of a team in the competition at `folder`."""
    by_team, _ = list_submissions(folder / "submissions")
    paths = by_team.get(team_key(typed))
    if paths:
        return _read_team(paths)
    for path in (Path(typed), folder / typed, folder / "submissions" / typed):
        if typed and os.path.lexists(path):
            return read_entry(path)
    teams = [team_of(paths[0]) for paths in by_team.values()]
    raise InputError(
        f'There is no file "{readable(typed)}", and no team of that name in submissions/.'
        f"{did_you_mean(typed, teams)}\nGive a team's name, or the path of {ENTRY_FORMS}."
    )


def _read_team(paths: list[Path]) -> Entry:
    if len(paths) == 1:
        return read_entry(paths[0])
    fault = f"This team has {len(paths)} entries: {', '.join(map(_shown, paths))}. Keep one."
    return Entry(team_of(paths[0]), readable(paths[0].name), fault=fault)


def _shown(path: Path) -> str:
    return readable(path.name) + ("/" if is_folder(path) else "")
