"""Start jobs by forking the warm template (Linux)."""

import json
import os
import pickle
import queue
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.errors import MachineError
from harness.records import Split, Status
from harness.sandbox.environment import entry_variables, python_command
from harness.sandbox.launch import Launched
from harness.sandbox.warden import Allowance, Ending

_LONGEST_ENDING = 1024


class ForkLauncher:
    def __init__(
        self, slots: int, confine: bool, hidden: Sequence[Path], preload: Sequence[str]
    ) -> None:
        pairs = [socket.socketpair(type=socket.SOCK_SEQPACKET) for _ in range(slots)]
        far_ends = [far.fileno() for _, far in pairs]
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self._template = subprocess.Popen(
            python_command("harness.sandbox.template"),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._complaints,
            env=entry_variables(),
            cwd="/",
            pass_fds=far_ends,
            # Out of Ctrl-C's reach, so that the wardens live to clean up.
            start_new_session=True,
        )
        self._lanes = [near for near, _ in pairs]
        self._idle: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
        for near, far in pairs:
            far.close()
            self._idle.put(near)
        self._split: Split | None = None
        self._started = False
        self._starting = threading.Lock()
        self._tell({"lanes": far_ends, "confine": confine, "hidden": hidden, "preload": preload})

    def _tell(self, message: object) -> None:
        assert self._template.stdin
        try:
            pickle.dump(message, self._template.stdin, pickle.HIGHEST_PROTOCOL)
            self._template.stdin.flush()
        except (OSError, ValueError) as error:
            raise self._lost() from error

    def hand(self, split: Split) -> None:
        self._split = split

    @contextmanager
    def launch(self, allowance: Allowance) -> Iterator[Launched]:
        # Sending waits for the template's imports, which a run that is all cached never needs.
        with self._starting:
            if not self._started:
                self._tell(self._split)
                self._started = True
        with ExitStack() as stack:
            lane = self._idle.get()
            stack.callback(self._idle.put, lane)
            (far_orders, orders), (replies, far_replies), (log, far_log) = (
                os.pipe() for _ in range(3)
            )
            launched = Launched(
                stack.enter_context(open(orders, "wb")),
                stack.enter_context(open(replies, "rb")),
                stack.enter_context(open(log, "rb")),
                wait=lambda: self._ending(lane),
                abandon=lambda: _abandon(lane),
            )
            far_ends = [far_orders, far_replies, far_log]
            try:
                socket.send_fds(lane, [json.dumps(allowance).encode()], far_ends)
            except OSError as error:
                raise self._lost() from error
            finally:
                for end in far_ends:
                    os.close(end)
            yield launched

    def _ending(self, lane: socket.socket) -> Ending:
        try:
            exit_code, status, limit = json.loads(lane.recv(_LONGEST_ENDING))
        except (OSError, ValueError) as error:
            raise self._lost() from error
        return Ending(exit_code, Status(status) if status else None, limit)

    def _lost(self) -> MachineError:
        said = ""
        with suppress(OSError, ValueError):
            said = os.pread(self._complaints.fileno(), 4000, 0).decode(errors="replace")
        return MachineError(
            "The process that starts entries has stopped, which is no team's fault. "
            f"Check the machine's free memory and disk, and run again.\n{said}".strip()
        )

    def close(self) -> None:
        for lane in self._lanes:
            with suppress(OSError):
                lane.shutdown(socket.SHUT_RDWR)
        if not self._started:
            self._template.kill()
        self._template.wait()
        for resource in (*self._lanes, self._complaints, self._template.stdin):
            with suppress(OSError):
                if resource:
                    resource.close()


def _abandon(lane: socket.socket) -> None:
    with suppress(OSError):
        lane.send(b"stop")
