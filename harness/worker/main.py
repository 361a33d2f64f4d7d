"""Do one job in this process, then end it.

The job arrives on standard input, replies leave on standard output, and the log is standard error.
"""

import errno
import importlib
import io
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from harness.records import Job, Split, Status
from harness.worker import failures
from harness.worker.assignment import Assignment, Refusal
from harness.worker.fit import seed_everything


def work(scratch: Path, split: Split | None = None) -> NoReturn:
    """A process that was not forked from the template reads its split before its job."""
    with open(0, "rb", closefd=False) as orders:
        split = split or pickle.load(orders)
        job: Job = pickle.load(orders)
    assignment = Assignment(job, split, scratch / "entry", open(os.dup(1), "wb"))  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout, sys.stderr = _unbuffered(1), _unbuffered(2)
    _move_in(assignment)
    task = importlib.import_module(f"harness.worker.{job.task}")
    seed_everything(job.seed)
    worker = os.getpid()
    # Whatever fails before this reply is the machine's fault, and nothing after it can be.
    assignment.send({"stage": assignment.current_stage})
    try:
        task.perform(assignment)
        ending: dict[str, Any] = {"status": Status.OK}
    except BaseException as error:
        ending = _failure(assignment, error)
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            if stream:
                stream.flush()
    # An entry that forked may come back here twice.
    if os.getpid() == worker:
        assignment.send(ending)
    os._exit(0)


def _unbuffered(descriptor: int) -> io.TextIOWrapper:
    """Inherited streams believe that they can still seek, which breaks their reconfigure()."""
    raw = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)


def _move_in(assignment: Assignment) -> None:
    folder, entry = assignment.folder, assignment.job.entry
    folder.mkdir()
    # Names that this file system cannot hold are the entry's fault, found when it is loaded.
    with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
        for name, content in entry.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    os.chdir(folder)
    tempfile.tempdir = str(folder.parent)
    for variable in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"):
        os.environ[variable] = tempfile.tempdir
    sys.argv = [entry.main]
    sys.dont_write_bytecode = True


def _failure(assignment: Assignment, error: BaseException) -> dict[str, Any]:
    if isinstance(error, Refusal):
        return {"status": error.status, "message": assignment.describe(error)}
    return {
        "status": Status.MEMORY if isinstance(error, MemoryError) else Status.FAILED,
        "message": assignment.describe(error),
        "traceback": failures.team_traceback(error, assignment.folder),
        "starved": isinstance(error, OSError)
        and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EAGAIN),
    }
