"""Warns the commands that read submissions/ when the server still owes it an entry."""

from contextlib import closing
from pathlib import Path

from harness.competition.config import read_competition
from harness.phrases import listed
from harness.reports.text import printable
from harness.server.database import FILE, FOLDER, Database


def unscored_notice(folder: Path) -> str:
    """Empty if submissions/ holds all that counts, or the competition was never live."""
    if not (folder / FOLDER / FILE).exists():
        return ""
    from harness.server.mirror import out_of_step

    with closing(Database(folder)) as database:
        if count := database.value(
            "SELECT count(*) FROM uploads JOIN teams ON teams.id = team "
            "WHERE status IS NULL AND NOT disqualified"
        ):
            return (
                f"Uploads that came in time and are not scored yet: {count:,}. submissions/ may "
                "lack an entry that should count. Keep `harness serve` running until "
                "`harness live queue` is empty."
            )
        if names := out_of_step(read_competition(folder), database):
            return (
                "submissions/ does not match the uploads that count for "
                f"{printable(listed(names))}. Unless you changed it on purpose, start "
                "`harness serve` once more, which brings it up to date."
            )
    return ""
