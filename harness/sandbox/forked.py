"""Start jobs by forking the warm template (Linux)."""

import json
import os
import pickle
import queue
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.errors import MachineError
from harness.records import Split
from harness.sandbox.launch import Launched
from harness.sandbox.template_process import TemplateProcess, take_early_template
from harness.sandbox.warden import Allowance, Ending

_LONGEST_ENDING = 1024


class ForkLauncher:
    def __init__(
        self, slots: int, confine: bool, hidden: Sequence[Path], preload: Sequence[str]
    ) -> None:
        self._template = take_early_template()
        self._slots = slots
        self._settings = {"confine": confine, "hidden": hidden, "preload": preload}
        self._lanes: list[socket.socket] = []
        self._idle: queue.SimpleQueue[socket.socket] = queue.SimpleQueue()
        self._split: Split | None = None
        self._starting, self._closing = threading.Lock(), threading.Lock()
        self._closed = False

    def _start_wardens(self) -> None:
        with self._closing:
            # After Ctrl-C a thread may still come with its job, and nobody would stop its template.
            if self._closed:
                raise self._lost()
            self._template = self._template or TemplateProcess()
        try:
            for _ in range(self._slots):
                near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
                self._lanes.append(near)
                self._idle.put(near)
                with far:
                    socket.send_fds(self._template.socket, [b"+"], [far.fileno()])
            with self._template.socket.makefile("wb") as orders:
                orders.write(b".")
                for message in (self._settings, self._split):
                    pickle.dump(message, orders, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise self._lost() from error

    def hand(self, split: Split) -> None:
        self._split = split

    @contextmanager
    def launch(self, allowance: Allowance) -> Iterator[Launched]:
        # Sending waits for the template's imports, which a run that is all cached never needs.
        with self._starting:
            if not self._lanes:
                self._start_wardens()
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
            return Ending.from_json(lane.recv(_LONGEST_ENDING))
        except (OSError, ValueError) as error:
            raise self._lost() from error

    def _lost(self) -> MachineError:
        return MachineError(
            "The process that starts entries has stopped, which is no team's fault. "
            "Check the machine's free memory and disk, and run again.\n"
            f"{self._template.complaints() if self._template else ''}".strip()
        )

    def close(self) -> None:
        with self._closing:
            self._closed = True
        if not self._template:
            return
        for line in (*self._lanes, self._template.socket):
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
        self._template.close(has_wardens=bool(self._lanes))
        for lane in self._lanes:
            lane.close()


def _abandon(lane: socket.socket) -> None:
    with suppress(OSError):
        lane.send(b"stop")
