"""Let multiprocessing work without /dev/shm, which all entries would share."""

import _multiprocessing
import ctypes
import mmap
import multiprocessing.context
import multiprocessing.heap
import multiprocessing.synchronize
from typing import Any

_libc = ctypes.CDLL(None)
_pages: list[mmap.mmap] = []
_SemLock: Any = _multiprocessing.SemLock


class _UnnamedSemLock:
    """A semaphore in memory that forked children inherit, in place of one in a file."""

    SEM_VALUE_MAX = _SemLock.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        _pages.append(page := mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        _libc.sem_init(ctypes.c_void_p(address), 1, value)
        return _SemLock._rebuild(address, kind, most, None)


def use_private_semaphores() -> None:
    vars(_multiprocessing)["SemLock"] = _UnnamedSemLock
    # Only a fork inherits them, so every start method forks. The entry may still choose one.
    contexts, fork = vars(multiprocessing.context), multiprocessing.get_context("fork")
    contexts["_concrete_contexts"].update(spawn=fork, forkserver=fork)
    contexts["_default_context"]._default_context = fork
    # Shared values and arrays then go into the scratch folder.
    vars(multiprocessing.heap.Arena)["_dir_candidates"].clear()
