"""Reads a team's files from disk. Links and special files are never followed or opened."""

import os
import stat
from pathlib import Path

from harness.entries.limits import Allowance, Unusable
from harness.entries.names import ENVIRONMENT_MARKS, is_litter, readable

# Should a file be swapped after it was looked at, these keep a link shut and a pipe from blocking.
_GUARDS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def is_environment(path: Path) -> bool:
    return is_folder(path) and any(os.path.lexists(path / mark) for mark in ENVIRONMENT_MARKS)


def read_path(path: Path) -> bytes | dict[str, bytes]:
    return read_folder(path) if is_folder(path) else read_file(path)


def read_file(path: Path) -> bytes:
    return _read(path, "", Allowance())


def read_folder(folder: Path) -> dict[str, bytes]:
    """Content by relative POSIX path, without litter."""
    files: dict[str, bytes] = {}
    allowance = Allowance()
    waiting = [(folder, "")]
    while waiting:
        current, prefix = waiting.pop()
        for name in _list(current, prefix):
            path, relative = current / name, prefix + readable(name)
            if is_litter(name) or is_environment(path):
                continue
            if is_folder(path):
                allowance.charge(relative, 0)
                waiting.append((path, relative + "/"))
            else:
                files[relative] = _read(path, relative, allowance)
    return files


def refuse_special(mode: int, relative: str) -> None:
    if not stat.S_ISREG(mode):
        kind = "a link" if stat.S_ISLNK(mode) else "a pipe, socket or device"
        raise Unusable(
            f"{_subject(relative)} is {kind}, and only plain files are read. "
            "Hand in the file itself."
        )


def _list(folder: Path, relative: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        raise _unreadable(relative, error) from error


def _read(path: Path, relative: str, allowance: Allowance) -> bytes:
    try:
        found = path.lstat()
        refuse_special(found.st_mode, relative)
        allowance.charge(relative, found.st_size)
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _GUARDS)) as file:
            if not os.path.samestat(found, os.fstat(file.fileno())):
                raise Unusable("changed while it was being read. Run again.")
            return file.read(found.st_size)
    except OSError as error:
        raise _unreadable(relative, error) from error


def _unreadable(relative: str, error: OSError) -> Unusable:
    return Unusable(f"{_subject(relative)} cannot be read: {error.strerror}.")


def _subject(relative: str) -> str:
    return f'holds "{relative}", which' if relative else ""
