"""The warden of one job in a fresh interpreter, and the first lines of that interpreter."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from harness.sandbox.environment import python_command
from harness.sandbox.scratch import scratch_folder
from harness.sandbox.warden import Allowance, Child, adopt_orphans, limit_this_process, supervise

# Importing pandas and scikit-learn is not the team's time; the template pays for it elsewhere.
_IMPORT_SECONDS = 10


def guard(settings: dict[str, Any]) -> None:
    adopt_orphans()
    report = Path(settings["report"])
    harness = psutil.Process().parent()
    with scratch_folder() as scratch:
        worker = subprocess.Popen(
            python_command("harness.sandbox.fresh_warden", sys.argv[1], str(scratch)),
            stdin=sys.stdin,
            stdout=sys.stdout,
            stderr=sys.stderr,
        )

        def wait(seconds: float) -> bool:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(seconds)
                return True
            return not _is_alive(harness) or report.exists() or not report.parent.exists()

        child = Child(worker.pid, wait, lambda: (worker.wait(), 0))
        ending = supervise(child, Allowance(*settings["allowance"]), scratch, _IMPORT_SECONDS)
    if not _is_alive(harness):
        shutil.rmtree(report.parent, ignore_errors=True)
    with suppress(FileNotFoundError):
        report.write_text(json.dumps(ending), encoding="utf-8")


def _is_alive(process: psutil.Process | None) -> bool:
    try:
        return bool(process and process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def enter(settings: dict[str, Any], scratch: Path) -> None:
    limit_this_process()
    if settings["confine"]:
        from harness.sandbox.confine import Confinement

        Confinement(map(Path, settings["hidden"])).apply(scratch)
    # Only now: a thread that a library starts on import would stay outside the confinement.
    from harness.worker.main import work

    work(scratch)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        guard(json.loads(sys.argv[1]))
    else:
        enter(json.loads(sys.argv[1]), Path(sys.argv[2]))
