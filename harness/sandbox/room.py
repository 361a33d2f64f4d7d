"""Share this machine's disk and memory, so that no team pays when they run short."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil

from harness.errors import MachineError

# With this much to itself, an entry that still runs out has used it up.
LEAST_DISK_MB = 100
LEAST_MEMORY_MB = 250


class Slots:
    def __init__(self, count: int) -> None:
        self._count = count
        self._free = threading.Semaphore(count)
        self._queue = threading.Lock()

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[None]:
        with ExitStack() as held:
            with self._queue:
                for _ in range(self._count if alone else 1):
                    held.enter_context(self._free)
            yield


def require_room() -> None:
    folder = tempfile.gettempdir()
    disk, memory = shutil.disk_usage(folder).free, psutil.virtual_memory().available
    for free, least, what, step in (
        (disk, LEAST_DISK_MB, f"in {folder}", "Free some space, or set TMPDIR to another disk"),
        (memory, LEAST_MEMORY_MB, "of memory", "Close other programs"),
    ):
        if free < least * 2**20:
            raise MachineError(
                f"An entry ran out of room with only {free // 2**20} MB {what} free, which is no "
                f"team's fault.\n{step}, then run the command again."
            )
