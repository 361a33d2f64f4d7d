"""Where each imported entry came from: whose it is in the course's system, and if it was late."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from harness.courses.stored import Stored
from harness.store.files import is_there

FILE = "imported.json"
REPLACED = "submissions-replaced"


class Origin(BaseModel, frozen=True):
    system: Literal["canvas", "moodle", "folder"]
    name: str
    id: str = ""
    """Canvas's user id, or Moodle's participant or group id."""
    late: bool = False
    members: tuple[str, ...] = ()
    """Of a group, where the download names them."""

    @property
    def owner(self) -> tuple[str, str]:
        return self.system, self.id or self.name


class Action(StrEnum):
    ADDED = "added"
    UNCHANGED = "unchanged"
    REPLACED = "replaced"
    KEPT = "kept the old one"
    REFUSED = "not imported"


@dataclass(frozen=True)
class Imported:
    team: str
    origin: Origin
    action: Action
    note: str = ""


class _Origins(Stored):
    teams: dict[str, Origin]


def read_origins(folder: Path) -> dict[str, Origin]:
    if not is_there(folder / FILE):
        return {}
    return _Origins.read(folder / FILE, "Restore it, or delete it and import again.").teams


def write_origins(folder: Path, origins: dict[str, Origin]) -> None:
    _Origins(teams=dict(sorted(origins.items()))).write(folder / FILE)
