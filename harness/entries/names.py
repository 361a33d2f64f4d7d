"""What a file's name says: its team, its form, or that it is litter."""

import os
import re
import unicodedata

from harness.records import Form

# No Excel or Parquet: predictions are read outside the sandbox, where a crash would stop the class.
FORMS = {
    ".py": Form.PYTHON,
    ".ipynb": Form.NOTEBOOK,
    ".r": Form.R,
    ".csv": Form.PREDICTIONS,
    ".csv.gz": Form.PREDICTIONS,
    ".tsv": Form.PREDICTIONS,
}
ARCHIVES = (".csv.zip", ".py.zip", ".ipynb.zip", ".r.zip", ".zip")
_SUFFIX = re.compile(rf"(?ai)({'|'.join(map(re.escape, (*ARCHIVES, *FORMS)))})\Z")

LITTER = frozenset(
    {
        *("__macosx", ".ds_store", "thumbs.db", "desktop.ini"),
        *(".git", ".github", ".gitignore", ".gitattributes", ".gitkeep", ".hg", ".svn"),
        *("__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
        *(".venv", "node_modules", ".idea", ".vscode", ".harness"),
        *(".rproj.user", ".rhistory", ".rdata"),
    }
)
# A folder that holds one of these is an installed environment, whatever it is called.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def is_litter(name: str) -> bool:
    return name.lower() in LITTER or name.startswith("._") or name.endswith(":Zone.Identifier")


def entry_suffix(name: str) -> str:
    """The ending, as typed, that makes a file an entry; empty if it has none."""
    return found[0] if (found := _SUFFIX.search(name)) else ""


def form_of(name: str) -> Form | None:
    return FORMS.get(entry_suffix(name).lower())


def is_archive(name: str) -> bool:
    return entry_suffix(name).lower() in ARCHIVES


def readable(name: str) -> str:
    """A name from the file system as valid text. Undecodable bytes stay distinct, as escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def team_key(team: str) -> str:
    """Equal for names that people, or file systems, take to be the same."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", team).casefold()).strip()


def squashed(name: str) -> str:
    """Letters and digits only, which is also how Canvas writes names into a download."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
