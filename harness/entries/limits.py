"""How much one entry may hold, and the fault of one that cannot be used."""

from dataclasses import dataclass

MAX_BYTES = 100 * 2**20
MAX_FILES = 1000
MAX_DEPTH = 16
MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 512


class Unusable(Exception):
    """Why a team's files cannot be run, in words that follow the name of its file or folder."""


@dataclass
class Allowance:
    """What is left of the limits, charged before anything is read."""

    size: int = MAX_BYTES
    files: int = MAX_FILES

    def charge(self, path: str, size: int) -> None:
        self.size -= size
        self.files -= 1
        parts = path.split("/")
        if self.size < 0:
            raise Unusable(
                f"holds more than {MAX_BYTES >> 20} MB, the limit for an entry. "
                "Leave out data and saved models."
            )
        if self.files < 0:
            raise Unusable(
                f"holds more than {MAX_FILES:,} files and folders, the limit for an entry. "
                "Hand in the model and its helpers only."
            )
        if len(parts) > MAX_DEPTH:
            raise Unusable(f"nests folders more than {MAX_DEPTH} deep, the limit for an entry.")
        if len(path.encode()) > MAX_PATH_BYTES or any(
            len(part.encode()) > MAX_NAME_BYTES for part in parts
        ):
            raise Unusable(
                f'holds a name that is too long: "{path[:40]}...". The limits are '
                f"{MAX_NAME_BYTES} bytes for a name and {MAX_PATH_BYTES} for a path."
            )
