"""What the last run left, so that a run with nothing to fit need not read a table."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from harness.competition.rules import Competition
from harness.pipeline.cache_keys import environment_digest
from harness.pipeline.marking import Marking, load_marking, save_marking
from harness.records import Entry, Form
from harness.sandbox.versions import source_digest
from harness.store.cache import digest_of, recall, remember


class LastRun:
    """Make it before any table is read, so that a change during the run is noticed."""

    def __init__(
        self,
        competition: Competition,
        entries: Sequence[Entry],
        *,
        final: bool,
        trials: int,
        confined: bool,
        decimals: int | None = None,
    ) -> None:
        self._folder, self._tables = competition.folder, competition.rules.data.files()
        # For one file, to state a default is not the same as to leave the setting out.
        self._settings = competition.rules.model_dump(mode="json", exclude_unset=True)
        self._marking_path = competition.cache / "marking"
        self._path = competition.cache / f"last-{competition.published(final=final).name}"
        self._stamps_before = self._stamps()
        self._key = digest_of(
            self._settings,
            [(entry.team, entry.digest) for entry in entries],
            [trials, confined, decimals],
            environment_digest(with_r=any(entry.form is Form.R for entry in entries)),
            source_digest(""),
        )

    def recall(self) -> list[str] | None:
        """Only while every file that the run read or wrote is still as it was."""
        if (content := recall(self._path, self._key)) is None:
            return None
        tables, written, outcome = json.loads(content)
        intact = written == self._digests(written) and tables == digest_of(self.tables_digest)
        return outcome if intact else None

    def remember(self, written: Iterable[Path], outcome: list[str]) -> None:
        names = (path.relative_to(self._folder).as_posix() for path in written)
        content = json.dumps([digest_of(self.tables_digest), self._digests(names), outcome])
        if self._stamps() == self._stamps_before:
            remember(self._path, self._key, content.encode())

    def recall_marking(self) -> Marking | None:
        path = self._marking_path
        return load_marking(path, self._marking_key()) if path.exists() else None

    def remember_marking(self, marking: Marking) -> None:
        key = self._marking_key()
        if self._stamps() == self._stamps_before:
            save_marking(self._marking_path, key, marking)

    @cached_property
    def tables_digest(self) -> str:
        """It unlocks the cached labels, so only a hash of it may be stored."""
        return digest_of(self._digests(self._tables))

    def _marking_key(self) -> str:
        return digest_of(
            self.tables_digest,
            [self._settings.get(name) for name in ("seed", "data", "tuning")],
            environment_digest(with_r=False),
            source_digest(""),
        )

    def _digests(self, names: Iterable[str]) -> dict[str, str | None]:
        return {name: _file_digest(self._folder / name) for name in names}

    def _stamps(self) -> list[tuple[int, int] | None]:
        paths = [self._folder / name for name in self._tables]
        return [(p.stat().st_size, p.stat().st_ctime_ns) if p.is_file() else None for p in paths]


def _file_digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError, UnicodeError:
        return None
