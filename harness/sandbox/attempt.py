"""From what a job said and how its process ended, to its Run."""

import signal
from dataclasses import dataclass, replace

from harness.errors import MachineError
from harness.records import Job, Run, Status
from harness.sandbox.replies import Replies
from harness.sandbox.warden import Ending

# How Linux stops a process when the machine's memory runs out.
_KILLED = -9


@dataclass(frozen=True)
class Attempt:
    job: Job
    replies: Replies
    ending: Ending
    log: str
    seconds: float

    @property
    def starved(self) -> bool:
        """It failed within its limits, perhaps because the machine had no room for it."""
        replies, ending = self.replies, self.ending
        if ending.status or replies.status is Status.OK:
            return False
        killed = not replies.status and ending.exit_code == _KILLED
        return killed or replies.starved or ending.disk_full or not replies.stage

    def judged(self) -> Run:
        job, replies, ending = self.job, self.replies, self.ending
        if not replies.stage and not ending.status:
            raise MachineError(
                f"An entry could not be started, which is no team's fault:\n{self.log}"
            )
        run = Run(
            job.entry.team,
            replies.status or Status.FAILED,
            replies.message,
            replies.traceback,
            self.log,
            self.seconds,
            predictions=replies.predictions if replies.status is Status.OK else {},
            params=job.arguments.get("params", {}),
            values=replies.values,
            circumstantial=self.starved or replies.status is Status.MEMORY,
        )
        if replies.status and not ending.status:
            return run
        cause = f"stopped at {ending.limit}" if ending.status else _sudden_end(ending.exit_code)
        return replace(
            run,
            status=ending.status or Status.FAILED,
            message=f"{job.entry.main}, in {replies.stage or 'import'}: {cause}",
            predictions={},
            circumstantial=self.starved or bool(ending.status) or ending.exit_code < 0,
        )


def _sudden_end(exit_code: int) -> str:
    if exit_code >= 0:
        return f"the entry made Python exit (code {exit_code}) before it had predicted"
    if exit_code == _KILLED:
        return "the entry was killed, as happens when it takes all of the machine's memory"
    names = {number.value: number.name for number in signal.Signals}
    return f"the entry crashed Python (signal {names.get(-exit_code, -exit_code)})"
