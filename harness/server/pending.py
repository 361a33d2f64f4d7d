"""Warns the commands that read submissions/ when the server still owes it an entry."""

from contextlib import closing
from pathlib import Path

from harness.server.database import FILE, FOLDER, Database


def unscored_notice(folder: Path) -> str:
    """Empty if every upload has been scored, or the competition was never live."""
    if not (folder / FOLDER / FILE).exists():
        return ""
    with closing(Database(folder)) as database:
        count = database.value(
            "SELECT count(*) FROM uploads JOIN teams ON teams.id = team "
            "WHERE status IS NULL AND NOT disqualified"
        )
    if not count:
        return ""
    return (
        f"Uploads that came in time and are not scored yet: {count:,}. submissions/ may lack an "
        "entry that should count. Keep `harness serve` running until `harness live queue` is empty."
    )
