"""Grades as plain tables, and as the files that Canvas and Moodle import."""

import re
from collections.abc import Iterable, Sequence

from harness.courses.membership import Mark
from harness.courses.points import PARTS, Grade
from harness.errors import InputError
from harness.reports.text import spreadsheet_cell, spreadsheet_file

CANVAS_HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_CANVAS_DROPS = re.compile(r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")
_MOODLE_KEYS = {"email": "Email address", "login": "Username", "student_id": "ID number"}


def teams_file(grades: list[Grade], aliases: dict[str, str]) -> bytes:
    header = ["team", "points", *PARTS, "late", "status", "rank", "log_loss", "error", "alias"]
    rows = (
        [
            *(grade.result.team, points_text(grade.points)),
            *(points_text(grade.parts[part]) for part in PARTS),
            *("yes" if grade.late else "no", grade.result.status, grade.result.rank),
            *(grade.result.log_loss, grade.result.error, aliases.get(grade.result.team)),
        ]
        for grade in grades
    )
    return spreadsheet([header, *rows])


def students_file(marks: list[Mark]) -> bytes:
    details = [
        field
        for field in ("student_id", "login", "email", "section")
        if any(getattr(mark.student, field) for mark in marks)
    ]
    rows = (
        [
            mark.student.label,
            *(getattr(mark.student, field) for field in details),
            mark.grade.result.team if mark.grade else mark.student.team,
            *(points_text(mark.points), mark.feedback),
        ]
        for mark in marks
    )
    return spreadsheet([["student", *details, "team", "points", "feedback"], *rows])


def canvas_file(marks: list[Mark], assignment: str, possible: float) -> bytes:
    """Students without points are left out, since an empty cell would erase an earlier grade."""
    refuse_reserved(assignment)
    rows = [
        [*CANVAS_HEADER, assignment],
        ["Points Possible", "", "", "", "", points_text(possible)],
    ]
    for mark in marks:
        if mark.points is not None:
            one = mark.student
            identity = (one.label, one.canvas_id, one.student_id, one.login or one.email)
            rows.append([*identity, one.section, points_text(mark.points)])
    return spreadsheet(rows)


def moodle_file(marks: list[Mark], assignment: str) -> tuple[bytes | None, list[str]]:
    """Also who is left out for want of a key: one row that Moodle cannot use fails the import."""
    graded = [mark for mark in marks if mark.points is not None]
    key = max(_MOODLE_KEYS, key=lambda key: sum(bool(getattr(m.student, key)) for m in graded))
    rows = [
        [getattr(mark.student, key), points_text(mark.points), mark.feedback]
        for mark in graded
        if getattr(mark.student, key)
    ]
    if not rows:
        return None, []
    keyless = [mark.student.label for mark in graded if not getattr(mark.student, key)]
    return spreadsheet([[_MOODLE_KEYS[key], assignment, "Feedback"], *rows]), keyless


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    return spreadsheet_file(map(_cell, row) for row in rows)


def refuse_reserved(assignment: str) -> None:
    if reserved := _CANVAS_DROPS.search(assignment):
        raise InputError(
            f'Canvas ignores a column with "{reserved[0]}" in its name, as "{assignment}" has.\n'
            "Set assignment under [grades] in competition.toml to another name."
        )


def points_text(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def _cell(value: object) -> object:
    return spreadsheet_cell(value) if isinstance(value, str) else value
