"""Run jobs on this machine."""

import os
import pickle
import signal
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from harness.errors import MachineError
from harness.records import Job, Run, Split, Status
from harness.sandbox.launch import Launcher
from harness.sandbox.runner import OnEvent
from harness.sandbox.template_process import forks_entries
from harness.sandbox.warden import Allowance, Ending

if TYPE_CHECKING:
    from harness.sandbox.replies import Replies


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
            from harness.sandbox.forked import ForkLauncher

            self._launcher = ForkLauncher(slots, confine, hidden, preload)
        else:
            from harness.sandbox.fresh import FreshLauncher

            self._launcher = FreshLauncher(slots, confine, hidden)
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
        # Not at the top: the template should be starting while NumPy and pandas load here.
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
            run = _judge(job, replies, ending, log.result())
        return replace(run, seconds=time.perf_counter() - start)


def _judge(job: Job, replies: "Replies", ending: Ending, log: str) -> Run:
    if not replies.stage and not ending.status:
        raise MachineError(f"An entry could not be started, which is no team's fault:\n{log}")
    run = Run(
        job.entry.team,
        replies.status or Status.FAILED,
        replies.message,
        replies.traceback,
        log,
        predictions=replies.predictions if replies.status is Status.OK else {},
        params=job.arguments.get("params", {}),
        values=replies.values,
        circumstantial=replies.circumstantial or replies.status is Status.MEMORY,
    )
    if replies.status and not ending.status:
        return run
    cause = f"stopped at {ending.limit}" if ending.status else _sudden_end(ending.exit_code)
    return replace(
        run,
        status=ending.status or Status.FAILED,
        message=f"{job.entry.main}, in {replies.stage or 'import'}: {cause}",
        predictions={},
        circumstantial=bool(ending.status) or ending.exit_code < 0,
    )


def _sudden_end(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the entry made Python exit (code {exit_code}) before it had predicted"
    names = {number.value: number.name for number in signal.Signals}
    return f"the entry crashed Python (signal {names.get(-exit_code, -exit_code)})"
