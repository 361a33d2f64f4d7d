"""The teams that a roster names."""

from pathlib import Path

from harness.courses.roster import read_roster, student_columns
from harness.entries.names import team_key
from harness.errors import InputError
from harness.tables.read import read_table


def roster_teams(path: Path) -> tuple[list[str], list[str]]:
    """The teams, and the students who have none. Without a team column each student is a team."""
    table = read_table(path, str(path), as_text=True)
    columns = student_columns(list(table.columns))
    if columns.keys() == {"team"}:
        return [name for name in table[columns["team"]] if name], []
    students = read_roster(path)
    if "team" in columns:
        alone = [student.label for student in students if not student.team]
        return [student.team for student in students if student.team], alone
    seen = set()
    for student in students:
        if team_key(student.label) in seen:
            raise InputError(
                f'{path} has two students called "{student.label}", who would share one token.\n'
                'Add a column "team" that gives each a name of their own.'
            )
        seen.add(team_key(student.label))
    return [student.label for student in students], []
