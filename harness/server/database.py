"""server/live.db: its schema, and transactions that are on disk when they end."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from harness.errors import InputError, MachineError

FOLDER = "server"
FILE = "live.db"
VERSION = 1

# Times are seconds since 1970. Of a token or a session's secret, only a digest is kept.
_SCHEMA = """
CREATE TABLE teams (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,
    handle_digest TEXT UNIQUE,
    token_digest TEXT,
    disqualified INTEGER NOT NULL DEFAULT 0,
    deadline REAL,
    pick INTEGER REFERENCES uploads,
    last_served REAL NOT NULL DEFAULT 0
);
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    team INTEGER NOT NULL REFERENCES teams,
    expires REAL NOT NULL
);
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY,
    team INTEGER NOT NULL REFERENCES teams,
    number INTEGER NOT NULL,
    receipt TEXT NOT NULL,
    filename TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    arrived REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    cost TEXT NOT NULL DEFAULT 'reserved',
    use_cache INTEGER NOT NULL DEFAULT 1,
    status TEXT,
    message TEXT NOT NULL DEFAULT '',
    score TEXT,
    shown INTEGER NOT NULL DEFAULT 0,
    refit INTEGER NOT NULL DEFAULT 1,
    UNIQUE (team, number),
    UNIQUE (team, receipt)
);
CREATE INDEX uploads_by_state ON uploads (state);
CREATE TABLE outputs (
    upload INTEGER PRIMARY KEY REFERENCES uploads,
    public_predictions BLOB,
    log TEXT NOT NULL
);
CREATE TABLE basis (part TEXT PRIMARY KEY, digest TEXT NOT NULL)
"""
# An index changes no content, so a database of this version may or may not have it yet.
_INDEX = "CREATE INDEX IF NOT EXISTS uploads_in_turn ON uploads (team, state, cost)"


class Database:
    """One connection, shared by threads. The instructor's commands open their own beside it."""

    def __init__(self, competition_folder: Path) -> None:
        self.folder = competition_folder / FOLDER
        self._lock = threading.RLock()
        path = self.folder / FILE
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            # Also for a folder that was copied or restored with looser rights.
            self.folder.chmod(0o700)
            if not path.exists():
                (self.folder / ".gitignore").write_text("*\n")
                path.touch(0o600)
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{path} cannot be opened: {error}.\n"
                f"Check its rights and the free space, or restore {FOLDER}/ from a backup."
            ) from error

    def _prepare(self) -> None:
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise InputError(
                f"{self.folder / FILE} has schema version {version}, and this version of harness "
                f"reads version {VERSION}.\nInstall a newer harness."
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            self.rows(f"PRAGMA {setting}")
        with self.transaction():
            if not self.value("PRAGMA user_version"):
                for statement in (*_SCHEMA.split(";"), f"PRAGMA user_version = {VERSION}"):
                    self.rows(statement)
            self.rows(_INDEX)

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(statement, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock from the start, so that what is checked is what is changed."""
        with self._lock:
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield
            except sqlite3.OperationalError as error:
                raise MachineError(f"{self.folder / FILE} cannot be written: {error}.") from error

    def copy_to(self, path: Path) -> None:
        path.touch(0o600)
        with self._lock, closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
