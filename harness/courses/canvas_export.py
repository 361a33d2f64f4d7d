"""Fills the points into the instructor's own export of a Canvas gradebook."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from harness.courses.gradebooks import CANVAS_HEADER, points_text, refuse_reserved, spreadsheet
from harness.courses.membership import Mark
from harness.courses.roster import Student, student_columns, student_in
from harness.errors import InputError
from harness.phrases import listed
from harness.tables.numbers import to_numbers
from harness.tables.read import read_table
from harness.tables.reading import Reading


def filled_canvas_export(
    export: Path, marks: list[Mark], assignment: str, possible: float
) -> tuple[bytes, list[str]]:
    """The export with the assignment's column filled in, and what to check before importing."""
    refuse_reserved(assignment)
    table = read_table(export, str(export), Reading(header_row=1), as_text=True)
    headers = list(table.columns)
    if "ID" not in headers[1:3] or "Section" not in headers:
        raise InputError(
            f"{export} is not a Canvas gradebook export: it starts with {listed(headers)}, "
            f"not {', '.join(CANVAS_HEADER)}.\nIn Canvas's Grades, choose Export."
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
                row[column] = worth = row[column] or points_text(possible)
                # An assignment out of 0 is how Canvas gives extra credit.
                if to_numbers(pd.Series([worth]))[0] not in (0, round(possible, 2)):
                    raise InputError(
                        f'{export} has "{column}" out of {worth}, but these points are out of '
                        f"{possible:g}.\nMake them agree: change the points under [grades] in "
                        "competition.toml, or change the assignment in Canvas and export again."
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
                row[column] = points_text(mark.points)
        rows.append(list(row.values()))
    strangers += [mark.student.label for mark in marks if mark.student not in placed]
    if strangers:
        notices.append(f"In the roster or {export}, but not both: {'; '.join(strangers)}.")
    return spreadsheet([headers if existing else [*headers, column], *rows]), notices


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
