"""The built-in example: where its files are, and which entries are its own."""

import hashlib
from pathlib import Path

from harness.records import Entry, Form

# SHA-256 with LF line ends. They are pinned because, in a checkout, the example's submissions/
# is also where a user may put other people's files.
ENTRY_DIGESTS = {
    "age_only.py": "2e9644234ec651c667b550e139294741ed40416c1e5ea272fd3575938219810c",
    "logistic.py": "d26824e9869a64dc32c58662dc7b8404d79097d0d53bd2d68fa35ef798dc3106",
}
_OTHER_FILES = ("competition.toml", "data/README.md", "data/train.csv", "data/test.csv")


def example_folder() -> Path:
    """Inside the package when installed from a wheel; the repository's root in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "example" if (package / "example").is_dir() else package.parent


def example_files() -> dict[str, bytes]:
    names = [*_OTHER_FILES, *(f"submissions/{name}" for name in ENTRY_DIGESTS)]
    return {name: (example_folder() / name).read_bytes() for name in names}


def source_digest(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


def is_example_entry(entry: Entry) -> bool:
    """Whether this is one of the shipped entries, unchanged and with nothing beside it."""
    return (
        entry.form is Form.PYTHON
        and list(entry.files) == [entry.main]
        and source_digest(entry.files[entry.main]) in ENTRY_DIGESTS.values()
    )
