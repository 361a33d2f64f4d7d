"""Unpacks a team's zip in memory, checking its whole list before inflating a byte."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from harness.entries.disk import refuse_special
from harness.entries.limits import Allowance, Unusable
from harness.entries.names import ENVIRONMENT_MARKS, entry_suffix, is_archive, is_litter

MAX_LISTED = 50_000
"""Members of any kind, litter included."""

_MEMBER_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


def unpack(content: bytes) -> dict[str, bytes]:
    # Counted in the raw bytes, since merely opening a list of a million members takes seconds.
    if content.count(_MEMBER_SIGNATURE) > MAX_LISTED:
        raise Unusable(f"lists more than {MAX_LISTED:,} files, the limit for a zip.")
    with reporting_damage(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return read_members(archive, [(path_of(member), member) for member in archive.infolist()])


def opening_lone_zip(files: dict[str, bytes]) -> dict[str, bytes]:
    """Where a folder's only entry is a zip, as beside a report, what that zip holds."""
    match [name for name in files if entry_suffix(name)]:
        case [name] if is_archive(name):
            return unpack(files[name])
    return files


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Unusable("is not a zip file, or is damaged. Make the zip again.") from error


def path_of(member: zipfile.ZipInfo) -> str:
    # Some Windows tools separate folders with backslashes.
    path = member.filename.replace("\\", "/")
    if re.match(r"/|[A-Za-z]:", path) or ".." in path.split("/"):
        raise Unusable(f'holds "{path[:80]}", a path that leaves its folder. Make the zip again.')
    return PurePosixPath(path).as_posix()


def is_file(member: zipfile.ZipInfo) -> bool:
    return not member.filename.endswith(("/", "\\"))


def read_members(
    archive: zipfile.ZipFile, members: list[tuple[str, zipfile.ZipInfo]]
) -> dict[str, bytes]:
    """The members that make one entry, under the paths given."""
    environments = _environments(path for path, _ in members)
    allowance = Allowance()
    wanted: dict[str, zipfile.ZipInfo] = {}
    for path, member in members:
        if not is_file(member) or path.startswith(environments):
            continue
        if any(map(is_litter, path.split("/"))):
            continue
        _refuse_unreadable(path, member)
        allowance.charge(path, member.file_size)
        if wanted.setdefault(path, member) is not member:
            raise Unusable(f'holds "{path}" twice. Make the zip again.')
    folders = {folder.as_posix() for path in wanted for folder in PurePosixPath(path).parents}
    if both := folders.intersection(wanted):
        raise Unusable(f'holds "{min(both)}" as a file and as a folder. Make the zip again.')
    return {path: _inflate(archive, member) for path, member in wanted.items()}


def _environments(paths: Iterable[str]) -> tuple[str, ...]:
    marks = "|".join(map(re.escape, ENVIRONMENT_MARKS))
    found = (re.match(rf"(.+?/)(?:{marks})(?:/|$)", path) for path in paths)
    # Beyond a few, they are not environments, and the file limit deals with them.
    return tuple(sorted({match[1] for match in found if match})[:20])


def _refuse_unreadable(path: str, member: zipfile.ZipInfo) -> None:
    if kind := stat.S_IFMT(member.external_attr >> 16):
        refuse_special(kind, path)
    if member.flag_bits & _ENCRYPTED:
        raise Unusable("is locked with a password. Make the zip again without one.")
    # With LZMA or Zstandard, the zip itself would choose how much memory inflating takes.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unusable("uses an unusual compression. Make the zip again with the usual, Deflate.")


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size)
