"""What ranking needs of the tables. It is cached, so that a fitted class is ranked without them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

lazy import numpy as np

from harness.records import Answers
from harness.store.cache import recall, remember

# The arguments of `digests` that give different hashes.
_LABELS_HASHED = {"none": (False, False), "public": (False, True), "all": (True, True)}


class Marking(Protocol):
    """`Data` is one, and says what each of these is."""

    @property
    def answers(self) -> Answers | None: ...
    @property
    def train_share(self) -> float: ...
    @property
    def split_digest(self) -> str: ...
    def digests(self, final: bool, *, test_labels: bool = True) -> dict[str, str]: ...


@dataclass(frozen=True)
class _Recalled:
    answers: Answers
    train_share: float
    split_digest: str
    hashes: Mapping[str, dict[str, str]]

    def digests(self, final: bool, *, test_labels: bool = True) -> dict[str, str]:
        return self.hashes["none" if not test_labels else "all" if final else "public"]


def save_marking(path: Path, key: str, marking: Marking) -> None:
    """`key` must rest on the content of the file that holds the labels, and be kept nowhere."""
    answers = marking.answers
    assert answers is not None
    hashes = {
        name: marking.digests(final, test_labels=labels)
        for name, (final, labels) in _LABELS_HASHED.items()
    }
    header = [len(answers.labels), marking.train_share, marking.split_digest, hashes]
    flags = np.packbits([answers.labels > 0, answers.public, answers.private])
    groups = b"" if answers.groups is None else answers.groups.astype("<i8").tobytes()
    content = json.dumps(header).encode() + b"\n" + flags.tobytes() + groups
    remember(path, key, _masked(content, key))


def load_marking(path: Path, key: str) -> Marking | None:
    if (content := recall(path, key)) is None:
        return None
    header, _, numbers = _masked(content, key).partition(b"\n")
    rows, *facts = json.loads(header)
    flags = np.frombuffer(numbers, np.uint8, (3 * rows + 7) // 8)
    labels, public, private = np.unpackbits(flags, count=3 * rows).view(bool).reshape(3, rows)
    groups = np.frombuffer(rest, "<i8") if (rest := numbers[len(flags) :]) else None
    return _Recalled(Answers(labels.astype(np.int64), public, private, groups), *facts)


def _masked(content: bytes, key: str) -> bytes:
    """Its own inverse. A folder that is passed on without its labels must not have them here."""
    mask = hashlib.shake_256(key.encode()).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(mask, np.uint8)).tobytes()
