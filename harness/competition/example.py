"""The built-in example: where its files are, and which entries are its own."""

import hashlib
from pathlib import Path

from harness.records import Entry, Form

# SHA-256 with LF line ends. They are pinned because, in a checkout, the example's submissions/
# is also where a user may put other people's files.
ENTRY_DIGESTS = {
    "age_only.py": "8be2ee830673e674e2ddd653e51ef72f0dc9003f8ce4052e0a13791f3ea81538",
    "boosting.py": "5249fc94dbde605e3fbd9eefbf4c98555179300fc477f77d0ffcd7b342f6c586",
    "date_features.py": "3e867f69174335d0158696221fe912bf8979cf67277b48d792981e1e12eb5dff",
    "forest.py": "ede71968f70b2a5dd0a09637fb347798a0df4605c2da2cfa6011b94c9e7b7b9a",
    "logistic.py": "c463f5bf476488dcf6e3fd196fd3938853844cb66bcafd0e636e85f9df0efece",
    "stepwise.py": "b868070152b42d970dd18dce3025a2b6bb0a4a2e9998c97ef1cb3fe045b57a81",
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
