"""Start the template. Its imports are the longest wait of a small run, so they can begin early."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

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


@contextmanager
def head_start(*, wanted: bool = True) -> Iterator[None]:
    """Starts a template for the next sandbox to take, and stops it if none has."""
    if wanted and forks_entries() and not _started_early:
        _started_early.append(TemplateProcess())
    try:
        yield
    finally:
        if unused := take_early_template():
            unused.close()


def take_early_template() -> TemplateProcess | None:
    with suppress(IndexError):
        return _started_early.pop()
    return None
