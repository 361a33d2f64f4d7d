"""Grades as plain tables, and as the files that Canvas and Moodle import."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from harness.courses.membership import Mark
from harness.courses.points import PARTS, Grade
from harness.courses.roster import Student, student_columns, student_in
from harness.errors import InputError
from harness.phrases import listed
from harness.reports.text import spreadsheet_cell, spreadsheet_file
from harness.tables.numbers import to_numbers
from harness.tables.read import read_table
from harness.tables.reading import Reading

_CANVAS_HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_CANVAS_DROPS = re.compile(r"(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")
_MOODLE_KEYS = {"email": "Email address", "login": "Username", "student_id": "ID number"}


def teams_file(grades: list[Grade], aliases: dict[str, str]) -> bytes:
    header = ["team", "points", *PARTS, "late", "status", "rank", "log_loss", "error", "alias"]
    rows = (
        [
            *(grade.result.team, _points(grade.points)),
            *(_points(grade.parts[part]) for part in PARTS),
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
            *(_points(mark.points), mark.feedback),
        ]
        for mark in marks
    )
    return spreadsheet([["student", *details, "team", "points", "feedback"], *rows])


def canvas_file(marks: list[Mark], assignment: str, possible: float) -> bytes:
    """Students without points are left out, since an empty cell would erase an earlier grade."""
    _refuse_reserved(assignment)
    rows = [[*_CANVAS_HEADER, assignment], ["Points Possible", "", "", "", "", _points(possible)]]
    for mark in marks:
        if mark.points is not None:
            one = mark.student
            identity = (one.label, one.canvas_id, one.student_id, one.login or one.email)
            rows.append([*identity, one.section, _points(mark.points)])
    return spreadsheet(rows)


def filled_canvas_export(
    export: Path, marks: list[Mark], assignment: str, possible: float
) -> tuple[bytes, list[str]]:
    """The export with the assignment's column filled in, and what to check before importing."""
    _refuse_reserved(assignment)
    table = read_table(export, str(export), Reading(header_row=1), as_text=True)
    headers = list(table.columns)
    if "ID" not in headers[1:3] or "Section" not in headers:
        raise InputError(
            f"{export} is not a Canvas gradebook export: it starts with {listed(headers)}, "
            f"not {', '.join(_CANVAS_HEADER)}.\nIn Canvas's Grades, choose Export."
        )
    # Canvas heads an assignment that exists with its name and then its id.
    titled = re.compile(rf"{re.escape(assignment)}( \(\d+\))?", re.IGNORECASE)
    existing = [header for header in headers if titled.fullmatch(header)]
    if len(existing) > 1:
        raise InputError(
            f"{export} has more than one such assignment: {listed(existing)}.\n"
            "Set assignment under [grades] in competition.toml to the whole header of one."
        )
    column = existing[0] if existing else assignment
    columns = student_columns(headers)
    finder = _Finder(marks)
    rows, notices, strangers, placed = [], [], [], set()
    for row in table.to_dict("records"):
        row.setdefault(column, "")
        student = student_in(row, columns)
        if student is None:
            if row[headers[0]] == "Points Possible":
                row[column] = worth = row[column] or _points(possible)
                if to_numbers(pd.Series([worth]))[0] != round(possible, 2):
                    notices.append(
                        f'Canvas has "{column}" out of {worth}, but these points are out of '
                        f"{possible:g}. Unless you mean that, change Canvas or [grades] first."
                    )
        elif (mark := finder.find(student)) is None:
            strangers.append(student.label)
        elif mark.student in placed:
            raise InputError(
                f"{export} has two students who could be {mark.student.label}.\n"
                'Add a column "canvas id" or "sis user id" to the roster.'
            )
        else:
            placed.add(mark.student)
            if row[column].upper() == "EX":
                notices.append(f"{student.label} is excused in Canvas, and stays so.")
            elif mark.points is not None:
                row[column] = _points(mark.points)
        rows.append(list(row.values()))
    strangers += [mark.student.label for mark in marks if mark.student not in placed]
    if strangers:
        notices.append(f"In the roster or {export}, but not both: {'; '.join(strangers)}.")
    return spreadsheet([headers if existing else [*headers, column], *rows]), notices


def moodle_file(marks: list[Mark], assignment: str) -> tuple[bytes | None, list[str]]:
    """Also who is left out for want of a key: one row that Moodle cannot use fails the import."""
    graded = [mark for mark in marks if mark.points is not None]
    key = max(_MOODLE_KEYS, key=lambda key: sum(bool(getattr(m.student, key)) for m in graded))
    rows = [
        [getattr(mark.student, key), _points(mark.points), mark.feedback]
        for mark in graded
        if getattr(mark.student, key)
    ]
    if not rows:
        return None, []
    keyless = [mark.student.label for mark in graded if not getattr(mark.student, key)]
    return spreadsheet([[_MOODLE_KEYS[key], assignment, "Feedback"], *rows]), keyless


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    return spreadsheet_file(map(_cell, row) for row in rows)


class _Finder:
    def __init__(self, marks: list[Mark]) -> None:
        self._by_key = defaultdict(list)
        for mark in marks:
            for key in set(mark.student.handles()):
                self._by_key[key].append(mark)

    def find(self, student: Student) -> Mark | None:
        for key in student.handles():
            found = self._by_key.get(key, [])
            if key[0] == "name":
                found = [mark for mark in found if not mark.student.contradicts(student)]
            if len(found) == 1:
                return found[0]
        return None


def _refuse_reserved(assignment: str) -> None:
    if reserved := _CANVAS_DROPS.search(assignment):
        raise InputError(
            f'Canvas ignores a column with "{reserved[0]}" in its name, as "{assignment}" has.\n'
            "Set assignment under [grades] in competition.toml to another name."
        )


def _points(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def _cell(value: object) -> object:
    return spreadsheet_cell(value) if isinstance(value, str) else value
