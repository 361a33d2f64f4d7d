"""A competition that init has not written yet: its rules, and its tables as bytes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from harness.competition.data_rules import DataRules
from harness.competition.init_request import TABLES
from harness.competition.loading import Data, load_data
from harness.competition.rules import Competition, Rules
from harness.competition.sources import fetch
from harness.errors import InputError
from harness.tables.reading import LAYOUT_SETTINGS


@dataclass(frozen=True)
class Draft:
    rules: Rules
    files: Mapping[str, bytes]
    """By path within the competition."""
    typed: Mapping[str, str]
    """What the user called each file, by that same path."""

    @classmethod
    def fetched(cls, rules: Rules) -> Self:
        """From rules whose tables are paths or URLs, and whose `file` is keyed by table."""
        sources = {t: fetch(typed) for t in TABLES if (typed := getattr(rules.data, t))}
        paths = {table: f"data/{table}{source.suffix}" for table, source in sources.items()}
        draft = cls(
            rules,
            {paths[table]: source.content for table, source in sources.items()},
            {paths[table]: source.typed for table, source in sources.items()},
        )
        return draft.with_settings(
            **paths, file={paths[table]: own for table, own in rules.data.file.items()}
        )

    def with_settings(self, **settings: Any) -> Self:
        data = DataRules.model_validate(self.rules.data.model_dump(exclude_unset=True) | settings)
        return replace(self, rules=self.rules.model_copy(update={"data": data}))

    def with_tables(self, tables: Mapping[str, bytes]) -> Self:
        """With plain CSV files as these tables. The old layout stays with the files it fits."""
        old = self.rules.data
        gone = {getattr(old, table) for table in tables}
        kept = {path: content for path, content in self.files.items() if path not in gone}
        paths = {table: f"data/{table}.csv" for table in tables}
        own = {path: old.reading(path).model_dump(exclude_defaults=True) for path in kept}
        own |= {
            paths[table]: old.file[path].model_dump(exclude_unset=True, exclude={*LAYOUT_SETTINGS})
            for table in tables
            if (path := getattr(old, table)) in old.file
        }
        shared = old.model_dump(exclude_defaults=True, exclude={*LAYOUT_SETTINGS})
        particular = {
            path: {name: value for name, value in settings.items() if shared.get(name) != value}
            for path, settings in own.items()
        }
        data = DataRules.model_validate(shared | paths | {"file": particular})
        return replace(
            self,
            rules=self.rules.model_copy(update={"data": data}),
            files={paths[table]: content for table, content in tables.items()} | kept,
        )

    @contextmanager
    def faults_as_typed(self) -> Iterator[None]:
        """A fault found in the files is told in the user's own terms."""
        try:
            yield
        except InputError as error:
            raise InputError(self._as_typed(str(error))) from None

    def load(self) -> Data:
        with self.faults_as_typed():
            return load_data(Competition(Path(), self.rules), self.files)

    def _as_typed(self, message: str) -> str:
        message = message.replace("Set group under [tuning] in competition.toml", "Correct --group")
        message = re.sub(
            r'under \[data\.file\."data/(\w+)[^"]*"\] in competition\.toml',
            r"for this table alone, as --file \1.SETTING=VALUE",
            message,
        )
        return re.sub(
            r"data/\w+(\.\w+)+", lambda found: self.typed.get(found[0], found[0]), message
        )
