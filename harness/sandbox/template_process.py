"""Start the template. Its imports are the longest wait of a small run, so they can begin early."""

import atexit
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress

from harness.sandbox.environment import entry_variables, python_command


class TemplateProcess:
    def __init__(self) -> None:
        self.socket, far_end = socket.socketpair()
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        with far_end:
            self._process = subprocess.Popen(
                python_command("harness.sandbox.template"),
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=self._complaints,
                env=entry_variables(),
                cwd="/",
                # Out of Ctrl-C's reach, so that the wardens live to clean up.
                start_new_session=True,
            )

    def complaints(self) -> str:
        with suppress(OSError, ValueError):
            return os.pread(self._complaints.fileno(), 4000, 0).decode(errors="replace")
        return ""

    def close(self, *, has_wardens: bool = False) -> None:
        if not has_wardens:
            self._process.kill()
        self._process.wait()
        self.socket.close()
        self._complaints.close()


_started_early: list[TemplateProcess] = []


def forks_entries() -> bool:
    return sys.platform == "linux" and os.environ.get("HARNESS_START") != "fresh"


def start_early() -> None:
    if forks_entries():
        _started_early.append(TemplateProcess())
        atexit.register(_close_unused)


def _close_unused() -> None:
    while _started_early:
        _started_early.pop().close()


def take_template() -> TemplateProcess:
    return _started_early.pop() if _started_early else TemplateProcess()
