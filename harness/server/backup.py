"""A whole and consistent copy of server/, safe to take while the server runs."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched
from pathlib import Path

from harness.errors import InputError, MachineError
from harness.server.database import FILE, FOLDER, Database
from harness.server.intake import UPLOADS
from harness.server.mirror import SET_ASIDE
from harness.store.files import is_there

_THREADS, _BATCH = 2, 200


def back_up(database: Database, target: Path) -> None:
    source = database.folder
    if target.exists() or target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target} exists or lies in {FOLDER}/. Name a new folder elsewhere.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as drafts:
            draft = Path(drafts) / FOLDER
            draft.mkdir(mode=0o700)
            (draft / ".gitignore").write_text("*\n")
            database.copy_to(draft / FILE)
            with closing(Database(draft.parent)) as copy:
                paths = copy.rows("SELECT path FROM uploads")
            # Not the whole folder, where an upload that is being refused comes and goes.
            (draft / UPLOADS).mkdir(mode=0o700)
            _copy_uploads([path for (path,) in paths], source, draft)
            if is_there(source / SET_ASIDE):
                shutil.copytree(source / SET_ASIDE, draft / SET_ASIDE, symlinks=True)
            draft.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise MachineError(f"No backup was made: {error}.") from error


def _copy_uploads(paths: Sequence[str], source: Path, target: Path) -> None:
    def copy(batch: Sequence[str]) -> None:
        for path in batch:
            os.mkdir(os.path.dirname(copied := os.path.join(target, path)), 0o700)
            shutil.copyfile(os.path.join(source, path), copied)

    # Side by side, since the time goes to the file system.
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(copy, batched(paths, _BATCH, strict=False)))
