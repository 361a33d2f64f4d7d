"""Run jobs on this machine."""

import os
import pickle
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

from harness.records import Job, Run, Split
from harness.sandbox.launch import Launcher
from harness.sandbox.room import Slots, require_room
from harness.sandbox.runner import OnEvent
from harness.sandbox.template_process import forks_entries
from harness.sandbox.warden import Allowance
lazy from harness.sandbox.attempt import Attempt
lazy from harness.sandbox.forked import ForkLauncher
lazy from harness.sandbox.fresh import FreshLauncher


class LocalSandbox:
    def __init__(
        self, *, slots: int, confine: bool, hidden: Sequence[Path] = (), preload: Sequence[str] = ()
    ) -> None:
        self.slots = slots
        self.isolation = "confined" if confine else "trusted"
        # The temporary folder holds every other entry's scratch folder.
        hidden = [*hidden, Path(os.path.expanduser("~")), Path(tempfile.gettempdir())]
        self._launcher: Launcher
        if forks_entries():
            self._launcher = ForkLauncher(slots, confine, hidden, preload)
        else:
            self._launcher = FreshLauncher(slots, confine, hidden)
        self._slots = Slots(slots)
        self._log_readers = ThreadPoolExecutor(slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._launcher.close()
        self._log_readers.shutdown(wait=False)

    def hand(self, split: Split) -> None:
        self._split = split
        self._launcher.hand(split)

    def run(self, job: Job, on_event: OnEvent | None = None) -> Run:
        with self._slots.take(alone=False):
            attempt = self._attempt(job, on_event)
        if attempt.starved:
            # A neighbour may have taken the room, so the result is that of a second try, alone.
            with self._slots.take(alone=True):
                require_room()
                attempt = self._attempt(job, on_event)
        return attempt.judged()

    def _attempt(self, job: Job, on_event: OnEvent | None) -> Attempt:
        # Not at the top: the template should be starting while NumPy and pandas load here.
        from harness.sandbox.attempt import Attempt
        from harness.sandbox.replies import read_log, read_replies
        from harness.worker.fit import count_rows

        asked = job.arguments.get("predict", {})
        expected_rows = {name: count_rows(self._split, where) for name, where in asked.items()}
        order = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        with self._launcher.launch(Allowance(job.seconds, job.memory_mb, job.cores)) as launched:
            log = self._log_readers.submit(read_log, launched.log)
            with suppress(OSError), launched.orders:
                launched.orders.write(order)
            # The first reply comes when the job starts, which may be long after it was queued.
            launched.replies.peek()
            start = time.perf_counter()
            try:
                replies = read_replies(launched.replies, expected_rows, on_event)
            except BaseException:
                # Nobody is listening any more, and the job must not run on unseen.
                launched.abandon()
                raise
            finally:
                launched.replies.close()
                ending = launched.wait()
            return Attempt(job, replies, ending, log.result(), time.perf_counter() - start)
