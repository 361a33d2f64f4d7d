"""The outcome of the last run, so that a run with nothing changed need not read a table."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from harness.store.cache import recall, remember


def file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _path(cache: Path, published: Path) -> Path:
    return cache / f"last-{published.name}"


def recall_outcome(cache: Path, published: Path, key: str) -> str | None:
    """Only while every file that the run wrote is still as it was."""
    if (content := recall(_path(cache, published), key)) is None:
        return None
    written, outcome = json.loads(content)
    intact = all(file_digest(cache.parent / name) == digest for name, digest in written.items())
    return outcome if intact else None


def remember_outcome(
    cache: Path, published: Path, key: str, written: Iterable[Path], outcome: str
) -> None:
    digests = {path.relative_to(cache.parent).as_posix(): file_digest(path) for path in written}
    remember(_path(cache, published), key, json.dumps([digests, outcome]).encode())
