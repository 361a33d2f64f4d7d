"""The warm process that entries are forked from. It is a fresh interpreter that gets only a Split.

It forks one warden per slot, and each warden forks one process per job. A warden passes on pipes
and never reads them, so no entry inherits another's code, output or predictions.
"""

import ctypes
import gc
import importlib
import json
import os
import pickle
import select
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from harness.records import Split
from harness.sandbox.scratch import scratch_folder
from harness.sandbox.warden import (
    Allowance,
    Child,
    Ending,
    adopt_orphans,
    limit_this_process,
    supervise,
)
lazy from harness.sandbox.confine import Confinement
lazy from harness.worker.main import work

_LONGEST_ORDER = 1024
# Some builds of Python, such as conda's, have no os.pidfd_open.
_PIDFD_OPEN, _system_call = 434, ctypes.CDLL(None).syscall


def main() -> None:
    # Collecting during imports is wasted time, and later it would copy every shared page.
    gc.disable()
    # SciPy imports numpy.testing, which would import pytest where it is installed, as in Anaconda.
    sys.modules["pytest"] = None  # type: ignore[assignment]
    importlib.import_module("harness.worker.main")
    importlib.import_module("harness.worker.warm").warm_up()
    del sys.modules["pytest"]
    harness = socket.socket(fileno=os.dup(0))
    lanes: list[socket.socket] = []
    while received := socket.recv_fds(harness, 1, 1)[1]:
        lanes.append(socket.socket(fileno=received[0]))
    settings = pickle.load(sys.stdin.buffer)
    for module in settings["preload"]:
        importlib.import_module(module)
    confinement = None
    if settings["confine"]:
        confinement = Confinement(settings["hidden"])
    split = pickle.load(sys.stdin.buffer)
    gc.freeze()
    gc.enable()
    while lanes:
        with lanes.pop() as lane:
            if os.fork() == 0:
                for other in lanes:
                    other.close()
                _serve(lane, split, confinement)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


def _serve(lane: socket.socket, split: Split, confinement: Confinement | None) -> NoReturn:
    adopt_orphans()
    with suppress(ConnectionError):
        while True:
            order, pipes, _, _ = socket.recv_fds(lane, _LONGEST_ORDER, 3)
            if not order:
                break
            # A message without pipes only woke the watch over the job before.
            if not pipes:
                continue
            with scratch_folder() as scratch:
                if (pid := os.fork()) == 0:
                    _become_worker(pipes, scratch, split, confinement)
                for pipe in pipes:
                    os.close(pipe)
                ending = _watch(pid, lane, Allowance(*json.loads(order)), scratch)
            lane.send(json.dumps(ending).encode())
    os._exit(0)


def _watch(pid: int, lane: socket.socket, allowance: Allowance, scratch: Path) -> Ending:
    def reap() -> tuple[int, float]:
        _, status, usage = os.wait4(pid, 0)
        return os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1024

    # The lane becomes readable only when the harness has gone or has given up.
    wakers = select.poll()
    wakers.register(lane, select.POLLIN)
    # Where this is refused, as in some containers, the end is noticed at the next look.
    if (ended := _system_call(_PIDFD_OPEN, pid, 0)) >= 0:
        wakers.register(ended, select.POLLIN)

    def wait(seconds: float) -> bool:
        woken = wakers.poll(seconds * 1000)
        return bool(woken or os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    try:
        return supervise(Child(pid, wait, reap), allowance, scratch)
    finally:
        if ended >= 0:
            os.close(ended)


def _become_worker(
    pipes: list[int], scratch: Path, split: Split, confinement: Confinement | None
) -> NoReturn:
    try:
        for standard, pipe in enumerate(pipes):
            os.dup2(pipe, standard)
        # An open descriptor stays usable inside the sandbox. Some builds close one at a time.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        limit_this_process()
        if confinement:
            confinement.apply(scratch)
        work(scratch, split)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
