"""Runs on Gradescope: has the entry fitted by a process that cannot read labels, then scores it.

Gradescope's containers may lack the kernel's confinement, so the entry runs as a user of its own.
Where that is impossible the kernel must confine it, and where neither can be had it does not run.
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from harness.courses.gradescope import KEY, KIT, AnswerKey, results
from harness.entries.find import read_entry
from harness.entries.probabilities import probability_fault
from harness.errors import HarnessError, MachineError
from harness.records import Entry, Run, Status
from harness.sandbox.environment import entry_variables, python_command
from harness.store.files import write_atomically

# It needs no account, and owns nothing.
ENTRY_USER = 54321
_LONGEST_REPLY = 256 * 2**20
# To change the code that scores, which runs as root, would be as good as to read the labels.
_PROBE = """
import harness, os, site, sys
root = sys.argv[1]
enters = any(os.access(f"{root}/{name}", os.X_OK) for name in ("source", "results"))
code = [root, sys.prefix, *site.getsitepackages(), *harness.__path__]
sys.exit(enters or any(os.access(folder, os.W_OK) for folder in code))
"""


class _Reply(BaseModel):
    status: Status
    message: str
    traceback: str
    log: str
    probabilities: dict[str, float]


def grade(root: Path) -> None:
    source = root / "source"
    key = AnswerKey.read(source / KEY, "Make the zip again with `harness gradescope`.")
    entry = read_entry(root / "submission", "Your entry")
    run = Run(entry.team, Status.INVALID, entry.fault) if entry.fault else _run(root, entry, key)
    write_atomically(root / "results/results.json", json.dumps(results(run, key)).encode())


def _run(root: Path, entry: Entry, key: AnswerKey) -> Run:
    with tempfile.TemporaryDirectory() as name:
        kit = Path(shutil.copytree(root / "source" / KIT, Path(name, KIT)))
        as_user = _separate_user(root, Path(name))
        order = pickle.dumps((kit, entry, "preferred" if as_user else "required"))
        with subprocess.Popen(
            python_command("harness.pipeline.autograder_fit"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=name,
            env=entry_variables() | {"HOME": name, "TMPDIR": name, "USER": "entry"},
            **as_user,
        ) as child:
            assert child.stdin and child.stdout
            with child.stdin:
                child.stdin.write(order)
            reply = child.stdout.readline(_LONGEST_REPLY)
    return _believe(entry, reply, key)


def _separate_user(root: Path, work: Path) -> dict[str, Any]:
    """Popen's arguments for a user shown to run Python and not to reach the labels; else none."""
    as_user: dict[str, Any] = {"user": ENTRY_USER, "group": ENTRY_USER, "extra_groups": []}
    command = [sys.executable, "-I", "-c", _PROBE, str(root)]
    try:
        subprocess.run(command, check=True, cwd="/", capture_output=True, **as_user)
        for path in (work, *work.rglob("*")):
            os.chown(path, ENTRY_USER, ENTRY_USER)
    except OSError, subprocess.CalledProcessError:
        print("Entries cannot run as a separate user here, so the kernel must confine them.")
        return {}
    return as_user


def _believe(entry: Entry, line: bytes, key: AnswerKey) -> Run:
    """The entry may have written the reply itself, so it is checked like any prediction file."""
    try:
        reply = _Reply.model_validate_json(line)
    except ValidationError as error:
        raise MachineError("The process that fits the entry ended without a result.") from error
    run = Run(entry.team, reply.status, reply.message, reply.traceback, reply.log)
    if run.status is not Status.OK:
        return run
    values = np.array([reply.probabilities.get(row, np.nan) for row in key.labels])
    if fault := probability_fault(values, len(key.labels)):
        return Run(entry.team, Status.INVALID, fault.partition(";")[0])
    return replace(run, predictions={"public": values})


if __name__ == "__main__":
    try:
        grade(Path(sys.argv[1]))
    except HarnessError as error:
        sys.exit(str(error))
