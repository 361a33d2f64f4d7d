"""An entry's private folder: made, measured and removed, whatever the entry did in it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.worker import limits

_BLOCK = 512


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = os.path.realpath(tempfile.mkdtemp(prefix="harness-"))
    try:
        yield Path(folder)
    finally:
        with suppress(OSError):
            _remove(folder)


def _remove(root: str) -> None:
    """Moves each folder to the top first: shutil.rmtree fails on very deep or locked ones."""
    pending = [root]
    while pending:
        folder = pending.pop()
        for item in list(os.scandir(folder)):
            if item.is_dir(follow_symlinks=False):
                os.chmod(item.path, 0o700)
                pending.append(os.path.join(root, os.urandom(8).hex()))
                os.rename(item.path, pending[-1])
            else:
                os.unlink(item.path)
        if folder != root:
            os.rmdir(folder)
    os.rmdir(root)


def over_disk_limit(scratch: Path, pids: list[int]) -> bool:
    used, count, pending = _deleted_but_open(pids), 0, [str(scratch)]
    try:
        while pending:
            with (
                suppress(FileNotFoundError, NotADirectoryError),
                os.scandir(pending.pop()) as items,
            ):
                for item in items:
                    if (count := count + 1) > limits.FILES:
                        return True
                    with suppress(FileNotFoundError):
                        used += _stored_bytes(item.stat(follow_symlinks=False))
                    if item.is_dir(follow_symlinks=False):
                        pending.append(item.path)
    except OSError:
        # A folder that is locked, or nested too deeply to measure, could hold anything.
        return True
    return used > limits.DISK_MB * 2**20


def _deleted_but_open(pids: list[int]) -> int:
    sizes = {}
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    status = os.stat(f"/proc/{pid}/fd/{descriptor}")
                    if status.st_nlink == 0:
                        sizes[status.st_ino] = _stored_bytes(status)
    return sum(sizes.values())


def _stored_bytes(status: os.stat_result) -> int:
    return status.st_blocks * _BLOCK if os.name == "posix" else status.st_size
