"""Each team's log, as logs/TEAM.log."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

_LONGEST_NAME = 240
_OUR_NAMES = ".written"


def log_path(logs: Path, team: str) -> Path:
    if len(encoded := team.encode()) > _LONGEST_NAME:
        team = f"{team[:50]}-{hashlib.sha256(encoded).hexdigest()[:12]}"
    # As UTF-8 in any locale, since that is how entries' names are read.
    return logs / os.fsdecode(f"{team}.log".encode())


def write_log(logs: Path, team: str, text: str) -> None:
    path, content = log_path(logs, team), text.encode()
    # Most logs of a later run are as they were, and reading is far quicker than overwriting.
    if not path.is_file() or path.read_bytes() != content:
        path.write_bytes(content)


def prepare_logs(logs: Path, teams: Iterable[str]) -> None:
    """Removes the logs of teams that have left, and no file that harness did not write."""
    logs.mkdir(exist_ok=True)
    listing = logs / _OUR_NAMES
    names = {log_path(logs, team).name for team in teams}
    if listing.exists():
        before = os.fsdecode(listing.read_bytes()).split("/")
        for name in set(before) - names:
            if name.endswith(".log"):
                (logs / name).unlink(missing_ok=True)
    listing.write_bytes(os.fsencode("/".join(sorted(names))))
