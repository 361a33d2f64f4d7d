"""Forked copies of the search's process, in which every fit happens.

A fit that crashes or never ends then costs one trial, and the process that they are forked from
stays as it was, whatever the fits change.
"""

import os
import pickle
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, NoReturn

from harness.worker import limits

# Not lazily: by then a team's resource.py may stand in its place.
if sys.platform != "win32":
    import resource

_OVER_MEMORY = 117
_POLL_SECONDS = 0.02

Work = Callable[[Any], tuple[Any, bool]]
"""Gives a task's reply, and whether the process is fit for another task."""


@dataclass(frozen=True)
class Lost:
    """Stands for the reply of a fork that gave none."""

    reason: str
    over_memory: bool = False


@dataclass
class _Fork:
    pid: int
    line: socket.socket
    deadline: float = 0.0
    outdated: bool = False


class Forks:
    def __init__(self, work: Work, count: int, seconds: float, memory_mb: int) -> None:
        self._work, self._count, self._seconds, self._memory_mb = work, count, seconds, memory_mb
        self._idle: list[_Fork] = []
        self._busy: dict[Hashable, _Fork] = {}

    @property
    def free(self) -> int:
        return self._count - len(self._busy)

    def is_busy_with(self, name: Hashable) -> bool:
        return name in self._busy

    def start(self, name: Hashable, task: Any) -> None:
        fork = self._idle.pop() if self._idle else self._fork()
        fork.deadline = time.monotonic() + self._seconds
        _send(fork.line, task)
        self._busy[name] = fork

    def replies(self) -> list[tuple[Any, Any]]:
        """Waits for a task to end. Gives the name and the reply of each that has."""
        first_deadline = min(fork.deadline for fork in self._busy.values())
        ready = wait([fork.line for fork in self._busy.values()], first_deadline - time.monotonic())
        replies = []
        for name, fork in list(self._busy.items()):
            if fork.line in ready:
                replies.append((name, self._reply_of(self._busy.pop(name))))
            elif time.monotonic() >= fork.deadline:
                self.cancel(name)
                replies.append((name, Lost(f"stopped at {limits.time_limit(self._seconds)}")))
        return replies

    def cancel(self, name: Hashable) -> None:
        if name in self._busy:
            _end(self._busy.pop(name))

    def renew(self) -> None:
        """Later tasks get forks of this process as it is now."""
        while self._idle:
            _end(self._idle.pop())
        for fork in self._busy.values():
            fork.outdated = True

    def close(self) -> None:
        for name in list(self._busy):
            self.cancel(name)
        self.renew()

    def _reply_of(self, fork: _Fork) -> Any:
        try:
            reply, reusable = _receive(fork.line)
        except EOFError, OSError, pickle.UnpicklingError:
            code = _end(fork)
            if code == _OVER_MEMORY:
                return Lost(f"stopped at {limits.memory_limit(self._memory_mb)}", over_memory=True)
            if code < 0:
                return Lost(f"the entry crashed Python ({signal.strsignal(-code)})")
            return Lost(f"the entry made Python exit (code {code})")
        if reusable and not fork.outdated:
            self._idle.append(fork)
        else:
            _end(fork)
        return reply

    def _fork(self) -> _Fork:
        ours, theirs = socket.socketpair()
        _flush()
        if (pid := os.fork()) == 0:
            ours.close()
            self._serve(theirs)
        theirs.close()
        return _Fork(pid, ours)

    def _serve(self, line: socket.socket) -> NoReturn:
        try:
            threading.Thread(target=self._watch_memory, daemon=True).start()
            while True:
                answer = self._work(_receive(line))
                _flush()
                self._check_memory()
                _send(line, answer)
                del answer
        finally:
            os._exit(1)

    def _watch_memory(self) -> None:
        """The sandbox holds the whole search to a limit, and would end all of it for one trial."""
        while True:
            time.sleep(_POLL_SECONDS)
            self._check_memory()

    def _check_memory(self) -> None:
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024 > self._memory_mb:
            os._exit(_OVER_MEMORY)


class NoForks(Forks):
    """One task at a time in this process, for systems on which forking is unsafe or absent."""

    def __init__(self, work: Work, count: int, seconds: float, memory_mb: int) -> None:
        super().__init__(work, 1, seconds, memory_mb)
        self._replies: list[tuple[Any, Any]] = []

    @property
    def free(self) -> int:
        return 1 - len(self._replies)

    def start(self, name: Hashable, task: Any) -> None:
        self._replies.append((name, self._work(task)[0]))

    def replies(self) -> list[tuple[Any, Any]]:
        return [self._replies.pop()]


def _send(line: socket.socket, message: Any) -> None:
    # Streamed: a reply can hold a whole prepared fold, which a Pipe would copy three more times.
    with line.makefile("wb") as stream:
        pickle.dump(message, stream, protocol=5)


def _receive(line: socket.socket) -> Any:
    with line.makefile("rb") as stream:
        return pickle.load(stream)


def _end(fork: _Fork) -> int:
    os.kill(fork.pid, signal.SIGKILL)
    fork.line.close()
    return os.waitstatus_to_exitcode(os.waitpid(fork.pid, 0)[1])


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
