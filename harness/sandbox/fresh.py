"""Start each job in a fresh interpreter: fork is unsafe on macOS and absent on Windows."""

import json
import os
import pickle
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from harness.errors import MachineError
from harness.records import Split
from harness.sandbox.environment import entry_variables, python_command
from harness.sandbox.launch import Launched
from harness.sandbox.warden import Allowance, Ending


class FreshLauncher:
    def __init__(self, slots: int, confine: bool, hidden: Sequence[Path]) -> None:
        self._slots = slots
        self._free = threading.Semaphore(slots)
        self._settings = {"confine": confine, "hidden": list(map(str, hidden))}
        self._split = b""
        # Wardens report into this folder, and stop when it goes or their report is made for them.
        self._endings = tempfile.TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True)

    def hand(self, split: Split) -> None:
        self._split = pickle.dumps(split, pickle.HIGHEST_PROTOCOL)

    @contextmanager
    def launch(self, allowance: Allowance) -> Iterator[Launched]:
        report = Path(self._endings.name, os.urandom(8).hex())
        settings = json.dumps({**self._settings, "allowance": allowance, "report": str(report)})
        with (
            self._free,
            subprocess.Popen(
                python_command("harness.sandbox.fresh_warden", settings),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=entry_variables(),
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            ) as warden,
        ):
            assert warden.stdin and isinstance(warden.stdout, BufferedReader) and warden.stderr

            def wait() -> Ending:
                warden.wait()
                if not report.exists():
                    raise MachineError("An entry's warden stopped, which is no team's fault.")
                return Ending.from_json(report.read_bytes())

            with suppress(OSError):
                warden.stdin.write(self._split)
            yield Launched(warden.stdin, warden.stdout, warden.stderr, wait, report.touch)

    def close(self) -> None:
        self._endings.cleanup()
        for _ in range(self._slots):
            self._free.acquire()
        self._free.release(self._slots)
