"""The students of a course, from a roster as typed by hand or exported by Canvas or Moodle."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from harness.entries.names import squashed
from harness.errors import InputError
from harness.phrases import listed
lazy from harness.tables.read import read_table

# For each field, the headers that may hold it, best first.
_HEADERS = {
    "name": ("student", "name", "student name", "full name"),
    "first": ("first name", "given name", "first"),
    "last": ("last name", "surname", "family name", "last"),
    "team": ("team", "team name", "group name", "group", "groups"),
    "canvas_id": ("canvas user id", "canvas id"),
    "student_id": ("sis user id", "id number", "student id", "user id", "sid", "id"),
    "login": ("sis login id", "login id", "username", "login"),
    "email": ("email", "email address"),
    "section": ("section", "sections"),
}
# Such as "Project team" and "Group no.", but not a gradebook's "Group project (12)".
_LIKE_TEAM = re.compile(r"\D*(team|group)(no|number|id|name)?")
IDENTIFIERS = ("canvas_id", "student_id", "login", "email")


@dataclass(frozen=True)
class Student:
    name: str = ""
    team: str = ""
    canvas_id: str = ""
    student_id: str = ""
    login: str = ""
    email: str = ""
    section: str = ""

    @property
    def label(self) -> str:
        return self.name or self.email or self.login or self.student_id or self.canvas_id

    def handles(self) -> list[tuple[str, str]]:
        """What this student can be found by, surest first."""
        found = [(field, getattr(self, field).casefold()) for field in IDENTIFIERS]
        # Many schools log in by email.
        found = [("login" if field == "email" else field, value) for field, value in found]
        words = " ".join(sorted(map(squashed, self.name.replace(",", " ").split())))
        return [key for key in (*found, ("name", words)) if key[1]]

    def contradicts(self, other: Student) -> bool:
        pairs = ((getattr(self, field), getattr(other, field)) for field in IDENTIFIERS)
        return any(
            ours and theirs and ours.casefold() != theirs.casefold() for ours, theirs in pairs
        )


def read_roster(path: Path) -> list[Student]:
    known = [header for headers in _HEADERS.values() for header in headers]
    table = read_table(path, str(path), as_text=True, expect=known)
    columns = student_columns(list(table.columns))
    if not columns.keys() - {"team", "section"}:
        raise InputError(
            f"{path} has no column that names a student. It has {listed(list(table.columns), 8)}.\n"
            'A roster needs a column "student", "name", "email", "username" or "student id", '
            'and for teamwork a column "team".'
        )
    rows = table.to_dict("records")
    students: dict[Student, Student] = {}
    for student in filter(None, (student_in(row, columns) for row in rows)):
        first = students.setdefault(replace(student, team="", section=""), student)
        if squashed(first.team) != squashed(student.team):
            raise InputError(
                f'{path} puts {student.label} in both "{first.team}" and "{student.team}".\n'
                "Keep one row, or add an email or id column if these are two people."
            )
    if not students:
        raise InputError(f"{path} lists no students.\nAdd a row for each student.")
    return list(students.values())


def student_columns(headers: list[str]) -> dict[str, str]:
    by_key = {squashed(header): header for header in reversed(headers)}
    if "id" in by_key and by_key.keys() & {"sisuserid", "sisloginid", "section"}:
        by_key.setdefault("canvasid", by_key.pop("id"))
    found = {
        field: [by_key[key] for key in map(squashed, names) if key in by_key]
        for field, names in _HEADERS.items()
    }
    like_team = [by_key[key] for key in by_key if _LIKE_TEAM.fullmatch(key)]
    if not found["team"] and len(like_team) == 1:
        found["team"] = like_team
    return {field: headers[0] for field, headers in found.items() if headers}


def student_in(row: Mapping[object, str], columns: dict[str, str]) -> Student | None:
    """None for a row of no one, such as Canvas's Points Possible."""
    cells = {field: row[header] for field, header in columns.items()}
    parts = (cells.get("first", ""), cells.get("last", ""))
    cells["name"] = cells.get("name") or " ".join(filter(None, parts))
    student = Student(**{field.name: cells.get(field.name, "") for field in fields(Student)})
    return student if student.label and "Points Possible" not in cells.values() else None
