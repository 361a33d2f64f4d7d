"""Put an exception in the team's terms: their file, their line, and what to do."""

import errno
import os
import re
import traceback
from pathlib import Path
from urllib.error import URLError

from harness.records import Job
from harness.worker import limits
from harness.worker.modules import helpers_aside

_NOTEBOOK_CELL = re.compile(r"\.ipynb, cell \d+$", re.IGNORECASE)
_BAD_ENCODING = re.compile(r"source code .*null bytes|\(unicode error\) 'utf-8'")
_LONGEST_CAUSE = 300
_SHOWN_FRAMES = 20
_THROUGH_FIT = "data arrives through fit(X, y)"


def _team_file(filename: str, folder: Path) -> str:
    """The name by which the team knows this file; empty for a library's."""
    if filename.startswith(prefix := f"{folder}{os.sep}"):
        return filename.removeprefix(prefix)
    return filename if _NOTEBOOK_CELL.search(filename) else ""


def _team_frames(error: BaseException, folder: Path) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if _team_file(frame.filename, folder)]


@helpers_aside()
def team_place(error: BaseException, folder: Path) -> str:
    if isinstance(error, SyntaxError) and (name := _team_file(error.filename or "", folder)):
        return f"{name}, line {error.lineno}"
    if frames := _team_frames(error, folder):
        return f"{_team_file(frames[-1].filename, folder)}, line {frames[-1].lineno}"
    return ""


def definition_place(function: object, folder: Path) -> str:
    code = getattr(function, "__code__", None)
    name = _team_file(code.co_filename, folder) if code else ""
    return f"{name}, the model built at line {code.co_firstlineno}" if code and name else ""


@helpers_aside()
def team_traceback(error: BaseException, folder: Path) -> str:
    frames = traceback.format_list(_team_frames(error, folder)[-_SHOWN_FRAMES:])
    heading = ["Traceback (the entry's own lines, most recent last):\n"] if frames else []
    text = "".join([*heading, *frames, *traceback.format_exception_only(error)])
    return repeatable(text, folder)


@helpers_aside()
def cause(error: BaseException, job: Job, target: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    if any(frame.f_globals.get("__name__") == "harness.api" for frame, _ in frames):
        return f"harness.load and harness.run do not work inside an entry: {_THROUGH_FIT}."
    if isinstance(error, SystemExit):
        return f"the entry called sys.exit({error.code!r}) before it had predicted"
    if isinstance(error, MemoryError):
        return f"asked for more than {limits.memory_limit(job.memory_mb)}"
    if isinstance(error, OSError) and error.errno == errno.EFBIG:
        return f"stopped at {limits.DISK_LIMIT}"
    detail = error.msg if isinstance(error, SyntaxError) else _text(error)
    if len(detail) > _LONGEST_CAUSE:
        detail = detail[:_LONGEST_CAUSE] + "…"
    stated = f"{type(error).__name__}: {detail}" if detail else type(error).__name__
    if advice := _advice(error, target):
        return f"{stated} {advice}" if stated.endswith("?") else f"{stated.rstrip('.')}. {advice}"
    return stated


def _text(error: BaseException) -> str:
    # This spelling survives an exception whose own __str__ raises.
    text = str(traceback.TracebackException.from_exception(error, limit=0))
    return " ".join(text.strip().split("\n\n")[0].split())


def _advice(error: BaseException, target: str) -> str:
    if notes := getattr(error, "__notes__", None):
        return str(notes[-1])
    if isinstance(error, PermissionError | FileNotFoundError | URLError):
        return (
            f"Outside files and the network are denied: {_THROUGH_FIT}, and files can be saved "
            "in the current folder."
        )
    if isinstance(error, KeyError) and repr(target) in _text(error):
        return "X does not hold the target: it arrives as y."
    if isinstance(error, SyntaxError | ValueError) and _BAD_ENCODING.search(_text(error)):
        return "Save the file as UTF-8."
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return "Nobody can answer input() here; remove the call."
    if isinstance(error, ModuleNotFoundError):
        return (
            "It is not installed where entries are scored. If it is a file of your own, hand in "
            "a folder or zip that holds it and model.py."
        )
    return ""


def repeatable(text: str, folder: Path) -> str:
    """Without the scratch path and memory addresses, which differ from run to run."""
    text = text.replace(f"{folder}{os.sep}", "").replace(str(folder.parent), "~")
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)
