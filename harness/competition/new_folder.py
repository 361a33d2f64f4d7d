"""Put new files into a folder: all of them or none, and never over an old one."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.errors import InputError


def refuse_existing(folder: Path, names: Iterable[str]) -> None:
    taken = [str(folder / name) for name in names if os.path.lexists(folder / name)]
    if taken:
        raise InputError(
            f"{', '.join(taken)} already exist{'s' * (len(taken) == 1)}, and nothing is "
            "ever overwritten.\nName another folder, or move what is in the way."
        )


def create_files(folder: Path, files: Mapping[str, bytes | Iterable[bytes]]) -> None:
    """Files are written in the order given; submissions/ is made even if it gets none."""
    refuse_existing(folder, files)
    with contextlib.ExitStack() as undo:
        try:
            _make_folder(folder / "submissions", undo)
            for name, content in files.items():
                path = folder / name
                _make_folder(path.parent, undo)
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.writelines([content] if isinstance(content, bytes) else content)
        except OSError as error:
            raise InputError(
                f"Cannot write {error.filename or folder}: {error.strerror}. Nothing was made."
            ) from None
        undo.pop_all()


def _make_folder(folder: Path, undo: contextlib.ExitStack) -> None:
    for step in (*reversed(folder.parents), folder):
        if not step.is_dir():
            step.mkdir()
            undo.callback(step.rmdir)
