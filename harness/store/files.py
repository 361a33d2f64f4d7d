"""Stored files, never taken for absent when they are out of reach, nor seen half written."""

import os
from pathlib import Path


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, this raises where it may not look."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """`durable` also survives a power cut, at the price of waiting for the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.draft")
    try:
        with draft.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
