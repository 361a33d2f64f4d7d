"""Hold one job's whole process tree to its limits, and leave nothing of it behind.

A warden is a process of its own, so that it still cleans up after the harness is killed.
"""

import ctypes
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
lazy import resource

import psutil

from harness.records import Status
from harness.sandbox.scratch import over_disk_limit
from harness.worker import limits

_POLL_SECONDS = 0.05
_PR_SET_CHILD_SUBREAPER = 36
_OPEN_FILES = 1024
_LOWEST_PRIORITY = 19


class Allowance(NamedTuple):
    seconds: float
    memory_mb: int
    cores: int


class Ending(NamedTuple):
    exit_code: int = 0
    """Negative for a signal."""
    status: Status | None = None
    """With `limit`, where the job was stopped at one."""
    limit: str = ""
    disk_full: bool = False

    @staticmethod
    def from_json(report: bytes) -> Ending:
        exit_code, status, *rest = json.loads(report)
        return Ending(exit_code, Status(status) if status else None, *rest)


@dataclass(frozen=True)
class Child:
    pid: int
    wait: Callable[[float], bool]
    """Waits up to that many seconds; true once the job has ended or is no longer wanted."""
    reap: Callable[[], tuple[int, float]]
    """Gives the exit code, and the peak memory in MB where the system tells it."""


def adopt_orphans() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def limit_this_process() -> None:
    """The limits that the kernel holds between two looks of the warden."""
    if sys.platform == "win32":
        return
    os.setsid()
    for kind, most in (
        (resource.RLIMIT_FSIZE, limits.DISK_MB * 2**20),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        # A limit that is lower already cannot be raised, and need not be.
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    # When the machine runs out of memory, an entry should go, not the harness.
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as score:
        score.write(b"1000")


def supervise(child: Child, allowance: Allowance, scratch: Path, grace: float = 0) -> Ending:
    start = time.monotonic()
    breach: tuple[Status, str] | None = None
    try:
        while not breach and not child.wait(_POLL_SECONDS):
            elapsed = time.monotonic() - start
            if elapsed > allowance.seconds + grace:
                breach = Status.TIMEOUT, limits.time_limit(allowance.seconds)
            else:
                breach = _inspect(child.pid, allowance, scratch, elapsed)
    finally:
        exit_code, peak_mb = _stop_tree(child)
    if not breach and peak_mb > allowance.memory_mb:
        breach = Status.MEMORY, limits.memory_limit(allowance.memory_mb)
    if breach:
        return Ending(exit_code, *breach)
    return Ending(exit_code, disk_full=shutil.disk_usage(scratch).free < 2**20)


def _inspect(
    leader: int, allowance: Allowance, scratch: Path, elapsed: float
) -> tuple[Status, str] | None:
    tree = _descendants(tuple(psutil.pids()))
    if len(tree) > limits.PROCESSES + allowance.cores:
        return Status.FAILED, limits.PROCESS_LIMIT
    threads, resident, busy = 0, 0, 0.0
    for process in tree:
        with suppress(psutil.Error), process.oneshot():
            threads += process.num_threads()
            resident += process.memory_info().rss
            busy += sum(process.cpu_times()[:2])
    if threads > limits.THREADS:
        return Status.FAILED, limits.PROCESS_LIMIT
    most = allowance.memory_mb * 2**20
    if resident > most and sum(_own_memory(process, leader) for process in tree) > most:
        return Status.MEMORY, limits.memory_limit(allowance.memory_mb)
    if over_disk_limit(scratch, [process.pid for process in tree]):
        return Status.FAILED, limits.DISK_LIMIT
    greedy = len(tree) > allowance.cores + 2 or busy > 1.2 * allowance.cores * elapsed + 0.5
    if greedy and sys.platform != "win32":
        # It may use idle cores, but must not push a neighbour over the time limit.
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, leader, _LOWEST_PRIORITY)
    return None


@lru_cache(maxsize=1)
def _descendants(among: tuple[int, ...]) -> list[psutil.Process]:
    """Finding them reads every process on the machine, so it waits for that list to change."""
    return psutil.Process().children(recursive=True)


def _own_memory(process: psutil.Process, leader: int) -> int:
    """Forked helpers share most of their pages, so each is charged its share alone."""
    if process.pid != leader:
        with suppress(psutil.Error, AttributeError):
            return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _stop_tree(child: Child) -> tuple[int, float]:
    if sys.platform == "win32":
        _kill_descendants()
        return child.reap()
    # The leader is not reaped yet, so its number still means this entry.
    for kill in (os.killpg, os.kill):
        with suppress(ProcessLookupError, PermissionError):
            kill(child.pid, signal.SIGKILL)
    ending = child.reap()
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                _kill_descendants()
                time.sleep(0.002)
    return ending


def _kill_descendants() -> None:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
