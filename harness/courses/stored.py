"""The small JSON files that a course keeps in its competition's folder."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from harness.errors import InputError
from harness.store.files import write_atomically


class Stored(BaseModel):
    format: Literal[1] = 1

    @classmethod
    def read(cls, path: Path, repair: str) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.\n{repair}") from error
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "its text"
            raise InputError(
                f"{path} is damaged, or from a newer harness. At {place}: {first['msg']}.\n{repair}"
            ) from error

    def write(self, path: Path) -> None:
        write_atomically(path, (self.model_dump_json(indent=2) + "\n").encode())
