"""Replace a published folder in one step, so that its files always belong together."""

import ctypes
import glob
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

import psutil

_OUR_NAMES = ".published"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Whatever else the user keeps at the folder's top, such as CNAME or .git, stays."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    _clear_up_after_killed_runs(folder)
    draft = folder.with_name(f".{folder.name}.{os.getpid()}.draft")
    names = sorted({name.split("/")[0] for name in files})
    try:
        for name, content in {**files, _OUR_NAMES: "\n".join(names).encode()}.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        if folder.exists():
            _carry_over(folder, draft)
            _exchange(draft, folder)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _clear_up_after_killed_runs(folder: Path) -> None:
    for left in folder.parent.glob(f".{glob.escape(folder.name)}.*"):
        pid, _, kind = left.name.removeprefix(f".{folder.name}.").partition(".")
        if kind not in ("draft", "old") or not pid.isdigit():
            continue
        if int(pid) != os.getpid() and psutil.pid_exists(int(pid)):
            continue
        if kind == "old" and not folder.exists():
            left.rename(folder)
        else:
            shutil.rmtree(left, ignore_errors=True)


def _carry_over(folder: Path, draft: Path) -> None:
    listing = folder / _OUR_NAMES
    ours = set(os.listdir(draft))
    if listing.exists():
        ours.update(listing.read_text(encoding="utf-8").splitlines())
    shutil.copytree(
        folder,
        draft,
        symlinks=True,
        ignore=lambda parent, _: ours if Path(parent) == folder else (),
        dirs_exist_ok=True,
    )


def _exchange(draft: Path, folder: Path) -> None:
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if swap and swap(_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) == 0:
        return
    # Other systems, and NFS, need two steps. The next publish repairs a kill between them.
    old = folder.rename(draft.with_suffix(".old"))
    draft.rename(folder)
    shutil.rmtree(old)
