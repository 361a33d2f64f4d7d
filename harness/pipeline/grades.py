"""`harness grades`: from the published ranking to the gradebook's files."""

from dataclasses import dataclass
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses import gradebooks
from harness.courses.aliases import given_aliases
from harness.courses.membership import Mark, mark_students, students_from
from harness.courses.origins import read_origins
from harness.courses.points import Grade, Ranking, grade_teams
from harness.courses.roster import read_roster
from harness.entries.find import find_entries
from harness.entries.names import team_key
from harness.errors import InputError
from harness.phrases import listed
from harness.store.manifest import read_manifest
from harness.store.publish import publish

FOLDER = "grades"
_WRITTEN = ("teams.csv", "grades.csv", "canvas.csv", "moodle.csv")


@dataclass(frozen=True)
class Grading:
    source: str
    grades: list[Grade]
    marks: list[Mark]
    files: list[str]
    notices: list[str]


def write_grades(competition: Competition, roster: Path | None, export: Path | None) -> Grading:
    rules = competition.rules.grades
    folder = competition.folder / FOLDER
    roster = roster or (competition.folder / rules.roster if rules.roster else export)
    for given in filter(None, (roster, export)):
        if given.resolve() in [folder.resolve() / name for name in _WRITTEN]:
            raise InputError(f"{given} is a file that this command writes.\nMove or rename it.")
    board = _latest_board(competition)
    aliases = given_aliases(competition)
    ranking = _under_real_names(Ranking.read(board, "Run `harness run` again."), aliases)
    teams = [result.team for result in ranking.entries]
    imported = {team_key(team): one for team, one in read_origins(competition.folder).items()}
    origins = {team: imported[team_key(team)] for team in teams if team_key(team) in imported}
    grades = grade_teams(ranking, rules, {team for team in origins if origins[team].late})
    students = read_roster(roster) if roster else students_from(origins, teams)
    marks = mark_students(students, grades, origins)

    notices = _doubts(competition, ranking, board, aliases)
    assignment = rules.assignment or competition.rules.title
    files = {
        "teams.csv": gradebooks.teams_file(grades, aliases),
        "grades.csv": gradebooks.students_file(marks),
    }
    if export:
        files["canvas.csv"], to_check = gradebooks.filled_canvas_export(
            export, marks, assignment, rules.possible
        )
        notices += to_check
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
    return Grading(board.parent.name, grades, marks, list(files), notices)


def _latest_board(competition: Competition) -> Path:
    for final in (True, False):
        if (path := competition.published(final=final) / "leaderboard.json").exists():
            return path
    raise InputError(
        f"{competition.folder} has no leaderboard to take grades from.\n"
        "Run `harness run`, or `harness run --final` where there are private rows."
    )


def _under_real_names(ranking: Ranking, aliases: dict[str, str]) -> Ranking:
    real = {alias: team for team, alias in aliases.items()}
    for result in ranking.entries:
        result.team = real.get(result.team, result.team)
    ranking.winners["error"] = [real.get(team, team) for team in ranking.winners.get("error", [])]
    return ranking


def _doubts(
    competition: Competition, ranking: Ranking, board: Path, aliases: dict[str, str]
) -> list[str]:
    """Signs that this ranking is not the one that should count."""
    doubts = []
    if ranking.scored == "public":
        doubts.append(
            "These grades rest on the public rows. `harness run --final` has not been run."
        )
    records = read_manifest(board.parent).entries
    present = find_entries(competition.submissions)[0]
    newer = []
    for entry in present:
        record = records.get(entry.team) or records.get(aliases.get(entry.team, ""))
        if record is None or record.sha256 != entry.digest:
            newer.append(entry.team)
    gone = sorted({result.team for result in ranking.entries} - {entry.team for entry in present})
    again = "harness run --final" if board.parent.name.endswith("final") else "harness run"
    if newer:
        doubts.append(
            f"Handed in or changed since this ranking: {listed(newer)}. `{again}` would count them."
        )
    if gone:
        doubts.append(
            f"Graded, but no longer in submissions/: {listed(gone)}. `{again}` would drop them."
        )
    return doubts
