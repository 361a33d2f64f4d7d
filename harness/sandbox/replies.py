"""Read what a job sends back. It is untrusted: JSON and raw numbers, within limits."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from harness.entries.probabilities import probability_fault
from harness.records import Predictions, Status
from harness.sandbox.runner import OnEvent

_MOST_JSON = 64 * 2**20
_LONGEST_LINE = 8 * 2**20
_MOST_NUMBERS = 32 * 2**20
_MOST_REPLIES = 200_000
_LONGEST_MESSAGE = 600
_LONGEST_TRACEBACK = 8000
_LOG_END = 64 * 2**10


@dataclass
class Replies:
    stage: str = ""
    """Empty until the worker is ready to run team code."""
    status: Status | None = None
    message: str = ""
    traceback: str = ""
    starved: bool = False
    """It says that the system had no more disk, memory or processes to give."""
    values: dict[str, Any] = field(default_factory=dict)
    predictions: dict[str, Predictions] = field(default_factory=dict)


class _Garbled(Exception):
    pass


def read_replies(
    stream: IO[bytes], expected_rows: Mapping[str, int] | None, on_event: OnEvent | None
) -> Replies:
    replies = Replies()
    try:
        _read(stream, replies, expected_rows, on_event)
    except _Garbled:
        replies.status = Status.INVALID
        replies.message = "the entry sent results that are garbled or too large"
    if replies.status is Status.OK:
        counts = expected_rows or {name: len(got) for name, got in replies.predictions.items()}
        for name, rows in counts.items():
            values = replies.predictions.setdefault(name, np.empty(0))
            if fault := probability_fault(values, rows):
                replies.status, replies.message = Status.INVALID, fault
    return replies


def _read(
    stream: IO[bytes],
    replies: Replies,
    expected_rows: Mapping[str, int] | None,
    on_event: OnEvent | None,
) -> None:
    json_left = _MOST_JSON
    numbers_left = sum(expected_rows.values()) if expected_rows else _MOST_NUMBERS
    for _ in range(_MOST_REPLIES):
        line = stream.readline(min(json_left, _LONGEST_LINE) + 1)
        if len(line) > min(json_left, _LONGEST_LINE):
            break
        if not line.endswith(b"\n"):
            return
        json_left -= len(line)
        match _parse(line):
            case {"stage": str(stage)} if stage:
                replies.stage = _one_line(stage, 40) or replies.stage
            case {"values": dict(values)}:
                replies.values.update(values)
            case {"event": dict(event)}:
                if on_event:
                    on_event(event)
            case {"predictions": str(name), "rows": int(rows)} if 0 <= rows <= numbers_left:
                numbers_left -= rows
                if len(raw := stream.read(rows * 8)) < rows * 8:
                    return
                replies.predictions[name] = np.frombuffer(raw, "<f8")
            case {"status": str(status), **rest} if status in list(Status):
                replies.status = Status(status)
                replies.message = _one_line(str(rest.get("message", "")), _LONGEST_MESSAGE)
                replies.traceback = _encodable(str(rest.get("traceback", ""))[-_LONGEST_TRACEBACK:])
                replies.starved = rest.get("starved") is True
                return
            case _:
                break
    raise _Garbled


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise _Garbled from error


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _one_line(text: str, longest: int) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:longest])
    return " ".join(shown.split())


def read_log(stream: IO[bytes]) -> str:
    """Reads to the end, and keeps the head and the tail."""
    head, tail, after_head = stream.read(_LOG_END), b"", 0
    while chunk := stream.read(_LOG_END):
        tail = (tail + chunk)[-_LOG_END:]
        after_head += len(chunk)
    dropped = after_head - len(tail)
    gap = f"\n[... {dropped:,} bytes left out ...]\n".encode() if dropped else b""
    return (head + gap + tail).decode(errors="replace")
