"""`harness grades`: from the published ranking to the gradebook's files."""

from dataclasses import dataclass
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses import gradebooks
from harness.courses.aliases import given_aliases
from harness.courses.membership import Mark, mark_students, students_from
from harness.courses.origins import read_origins
from harness.courses.points import Grade, grade_teams
from harness.courses.roster import read_roster
from harness.entries.names import team_key
from harness.errors import InputError
from harness.pipeline.graded_ranking import graded_ranking
from harness.store.publish import publish
lazy from harness.courses.canvas_export import filled_canvas_export

FOLDER = "grades"
_WRITTEN = ("teams.csv", "grades.csv", "canvas.csv", "moodle.csv")


@dataclass(frozen=True)
class Grading:
    source: str
    grades: list[Grade]
    marks: list[Mark]
    files: list[str]
    notices: list[str]


def write_grades(
    competition: Competition, roster: Path | None, export: Path | None, *, public: bool = False
) -> Grading:
    rules = competition.rules.grades
    folder = competition.folder / FOLDER
    roster = roster or (competition.folder / rules.roster if rules.roster else export)
    for given in filter(None, (roster, export)):
        if given.resolve() in [folder.resolve() / name for name in _WRITTEN]:
            raise InputError(f"{given} is a file that this command writes.\nMove or rename it.")
    aliases = given_aliases(competition)
    source, ranking = graded_ranking(competition, aliases, public=public)
    teams = [result.team for result in ranking.entries]
    imported = {team_key(team): one for team, one in read_origins(competition.folder).items()}
    origins = {team: imported[team_key(team)] for team in teams if team_key(team) in imported}
    grades = grade_teams(ranking, rules, {team for team in origins if origins[team].late})
    students = read_roster(roster) if roster else students_from(origins, teams)
    marks = mark_students(students, grades, origins)

    notices: list[str] = []
    assignment = rules.assignment or competition.rules.title
    files = {
        "teams.csv": gradebooks.teams_file(grades, aliases),
        "grades.csv": gradebooks.students_file(marks),
    }
    if export:
        files["canvas.csv"], notices = filled_canvas_export(
            export, marks, assignment, rules.possible
        )
    elif roster or any(student.canvas_id for student in students):
        files["canvas.csv"] = gradebooks.canvas_file(marks, assignment, rules.possible)
    moodle, keyless = gradebooks.moodle_file(marks, assignment)
    if moodle:
        files["moodle.csv"] = moodle
    if keyless:
        notices.append(f"Not in moodle.csv, for want of its first column: {'; '.join(keyless)}.")
    if not roster:
        notices.append("There is no roster, so each team counts as one student. Give --roster.")
    elif not moodle:
        notices.append("No moodle.csv: no graded student has an email, username or id number.")
    publish(folder, files)
    return Grading(source.name, grades, marks, list(files), notices)
