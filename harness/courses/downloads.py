"""Reads a bulk download, zipped or not, as one hand-in per student or group."""

import hashlib
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.courses.download_names import (
    Claim,
    Claims,
    canvas_claims,
    folder_claims,
    moodle_claims,
)
from harness.courses.moodle_groups import join_groups
from harness.courses.origins import Origin
from harness.entries import archive, disk
from harness.entries.limits import Allowance, Unusable
from harness.entries.names import entry_suffix, is_litter, readable
from harness.errors import InputError
from harness.store.files import is_there

MAX_DOWNLOAD_FILES = 200_000

_EXPECTED = "Give a Canvas or Moodle bulk download, or a folder with one repository per team."


@dataclass(frozen=True)
class Download:
    hand_ins: dict[Origin, Callable[[], dict[str, bytes]]]
    """Each reads its files when called, so that only one hand-in is in memory at a time."""
    unclaimed: list[str]


@contextmanager
def open_download(path: Path, prefix: str | None) -> Iterator[Download]:
    if prefix is None:
        # GitHub Classroom clones ASSIGNMENT-TEAM into ASSIGNMENT-submissions.
        name = path.resolve().name
        prefix = name.removesuffix("submissions") if name.endswith("-submissions") else ""
    if path.is_dir():
        yield _sort_out(_Folder(path), path, prefix)
        return
    if not (is_there(path) and path.is_file()):
        raise InputError(f"There is no file or folder {path}.\n{_EXPECTED}")
    try:
        with archive.reporting_damage():
            # Canvas writes UTF-8 names without marking them so.
            opened = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except (Unusable, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a zip file.\n{_EXPECTED} "
            "If another program can unzip it, import the unzipped folder."
        ) from error
    with opened:
        if len(opened.infolist()) > MAX_DOWNLOAD_FILES:
            raise InputError(
                f"{path} lists more than {MAX_DOWNLOAD_FILES:,} files, the limit for a download.\n"
                "Unzip it, and import the folder."
            )
        yield _sort_out(_Zip(opened), path, prefix)


class _Folder:
    def __init__(self, folder: Path) -> None:
        try:
            self._paths = {readable(name): folder / name for name in os.listdir(folder)}
        except OSError as error:
            raise InputError(f"{folder} cannot be listed: {error.strerror}.") from error
        self.items = {
            item: disk.is_folder(path)
            for item, path in self._paths.items()
            if not disk.is_environment(path)
        }

    def read(self, claim: Claim) -> dict[str, bytes]:
        path = self._paths[claim.item]
        if disk.is_folder(path):
            return disk.read_folder(path)
        return {claim.filename or claim.item: disk.read_file(path)}


class _Zip:
    def __init__(self, opened: zipfile.ZipFile) -> None:
        self._archive = opened
        members = [
            (member.filename.replace("\\", "/").split("/"), member)
            for member in opened.infolist()
            if archive.is_file(member)
        ]
        members = [(parts, member) for parts, member in members if not is_litter(parts[0])]
        tops = {parts[0] for parts, _ in members}
        # A download that was unzipped and zipped again has gained a folder.
        self._wrappers = int(
            len(tops) == 1
            and all(len(parts) > 1 for parts, _ in members)
            and not moodle_claims(list(tops))
        )
        self._members = defaultdict(list)
        self.items: dict[str, bool] = {}
        for parts, member in members:
            item, *rest = parts[self._wrappers :]
            self._members[item].append(member)
            self.items[item] = bool(rest)

    def read(self, claim: Claim) -> dict[str, bytes]:
        members = []
        for member in self._members[claim.item]:
            inside = archive.path_of(member).split("/")[self._wrappers + 1 :]
            members.append(("/".join(inside) or claim.filename or claim.item, member))
        with archive.reporting_damage():
            return archive.read_members(self._archive, members)


def _sort_out(source: _Folder | _Zip, path: Path, prefix: str) -> Download:
    items = sorted(item for item in source.items if not is_litter(item))
    files = [item for item in items if not source.items[item]]
    folders = [item for item in items if source.items[item] and not item.startswith(".")]
    if {"model.py", "model.ipynb", "model.r"} & {file.lower() for file in files}:
        raise InputError(
            f"{path} is one team's entry, not a download of many.\n"
            "Copy it into submissions/ under the team's name."
        )
    canvas: Claims = canvas_claims(files)
    # One team called group_1_2_final does not make a folder of entries a Canvas download.
    others = [
        item for item in (*folders, *filter(entry_suffix, files)) if not canvas_claims([item])
    ]
    claims = moodle_claims(items) or (
        canvas if len(canvas) > len(others) else folder_claims(files, folders, prefix)
    )
    if not claims:
        raise InputError(f"{path} holds nothing to import.\n{_EXPECTED}")
    claimed = {claim.item for owned in claims.values() for claim in owned}
    readers = {origin: partial(_gather, source, owned) for origin, owned in claims.items()}
    owners = join_groups(list(readers), lambda origin: _fingerprint(readers[origin]))
    return Download(
        {owner: readers[origin] for owner, origin in owners.items()},
        [item for item in items if item not in claimed],
    )


def _fingerprint(read: Callable[[], dict[str, bytes]]) -> Hashable:
    try:
        return frozenset((name, hashlib.sha256(file).digest()) for name, file in read().items())
    except Unusable as fault:
        return str(fault)


def _gather(source: _Folder | _Zip, claims: list[Claim]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    allowance = Allowance()
    for claim in claims:
        for name, content in source.read(claim).items():
            allowance.charge(name, len(content))
            if name in (".", "..") or files.setdefault(name, content) != content:
                raise Unusable(f'holds "{name}" twice, or under a name that no file can have.')
    return files
