"""Finished work, keyed on content. A missing or damaged file is just a miss."""

import hashlib
import json
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

lazy import numpy as np

from harness.records import Run, Status
from harness.store.files import write_atomically

_CHECKSUM_BYTES = 32


def digest_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()


def recall(path: Path, key: str) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[_CHECKSUM_BYTES:]
    return content if stored[:_CHECKSUM_BYTES] == _checksum(key, content) else None


def remember(path: Path, key: str, content: bytes) -> None:
    # A cache that cannot be written costs time later, and nothing else.
    with suppress(OSError):
        write_atomically(path, _checksum(key, content) + content, durable=False)


def load_run(cache: Path, key: str, team: str) -> Run | None:
    if (content := recall(cache / "runs" / key, key)) is None:
        return None
    header, _, numbers = content.partition(b"\n")
    stored = json.loads(header)
    status = Status(stored["status"])
    predictions = {"test": np.frombuffer(numbers, "<f8")} if status is Status.OK else {}
    return Run(**{**stored, "team": team, "status": status, "predictions": predictions})


def save_run(cache: Path, key: str, run: Run) -> None:
    if run.circumstantial:
        with suppress(OSError):
            (cache / "runs" / key).unlink()
        return
    header = {field.name: getattr(run, field.name) for field in fields(run)}
    predictions = header.pop("predictions")
    numbers = predictions["test"].astype("<f8").tobytes() if predictions else b""
    remember(cache / "runs" / key, key, json.dumps(header).encode() + b"\n" + numbers)
