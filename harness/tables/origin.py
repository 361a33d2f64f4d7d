"""Where a table came from, and how to tell its owner what is wrong with it."""

import json
from dataclasses import dataclass

from harness.errors import InputError
from harness.phrases import quoted
from harness.tables.reading import LAYOUT_SETTINGS, Reading
from harness.tables.text import tidy_cell


@dataclass(frozen=True)
class Origin:
    name: str
    reading: Reading
    adjustable: bool = True
    """Whether competition.toml governs this file. It does not govern a team's predictions."""
    leading: bool = True
    """Whether the layout settings directly under [data] are meant for this file."""

    @property
    def missing(self) -> list[str]:
        """The stated spellings of a gap, tidied as the cells are."""
        return [tidy_cell(spelling) for spelling in self.reading.missing]

    def fault(
        self,
        problem: str,
        repair: str,
        *settings: str,
        row: int | None = None,
        column: str | None = None,
    ) -> InputError:
        """Each of `settings` is a line of TOML that would resolve the problem as well."""
        place = self.name
        if row is not None:
            place += f", row {row}"
        if column is not None:
            place += f", column {quoted(column)}"
        if settings and self.adjustable:
            keys = list(dict.fromkeys(setting.split()[0] for setting in settings))
            repair += f", or set {' or '.join(settings)} under "
            if keys[0] in LAYOUT_SETTINGS and not self.leading:
                key = json.dumps(self.name, ensure_ascii=False)
                repair += f"[data.file.{key}] in competition.toml"
            else:
                options = ", ".join("--" + key.replace("_", "-") for key in keys)
                repair += f"[data] in competition.toml (init: {options})"
        joint = " " if place == self.name else ": "
        return InputError(f"{place}{joint}{problem}.\n{repair}.")
