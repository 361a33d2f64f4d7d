"""Which entry each student is graded on."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from harness.courses.origins import Origin
from harness.courses.points import Grade
from harness.courses.roster import Student
from harness.entries.names import squashed, team_key
from harness.errors import InputError, did_you_mean
from harness.phrases import listed


@dataclass(frozen=True)
class Mark:
    student: Student
    points: float | None
    """None leaves the gradebook as it is: the roster must be put right first."""
    feedback: str
    grade: Grade | None = None


def mark_students(
    students: list[Student], grades: list[Grade], origins: dict[str, Origin]
) -> list[Mark]:
    by_team = {grade.result.team: grade for grade in grades}
    in_teams = any(student.team for student in students)
    found = _entries_of(students, list(by_team), origins, in_teams=in_teams)
    unclaimed = sorted(by_team.keys() - set(found.values()))
    marks = []
    for student in students:
        if student in found:
            grade = by_team[found[student]]
            marks.append(Mark(student, grade.points, grade.feedback(), grade))
        elif in_teams and not student.team:
            marks.append(Mark(student, None, "No team."))
        else:
            # A zero is given only where no entry is left over that could be theirs.
            hint = did_you_mean(student.team or student.label, unclaimed)
            marks.append(Mark(student, None if unclaimed else 0, f"No entry.{hint}"))
    return marks


def students_from(origins: dict[str, Origin], teams: Iterable[str]) -> list[Student]:
    """Without a roster, whoever handed an entry in."""
    students = []
    for team in teams:
        origin = origins.get(team)
        canvas = origin and origin.system == "canvas" and origin.id.isdigit()
        students.append(Student(team, team, canvas_id=origin.id if origin and canvas else ""))
    return students


def _entries_of(
    students: list[Student], teams: list[str], origins: dict[str, Origin], *, in_teams: bool
) -> dict[Student, str]:
    exact = {team_key(team): team for team in teams}
    loose = _unique((squashed(team), team) for team in teams)
    uploads = _uploads(students, teams, origins)
    members = defaultdict(list)
    for student in students:
        members[team_key(student.team)].append(student)
    spellings = Counter(map(squashed, members))
    found: dict[Student, str] = {}
    for key, group in members.items():
        if not key:
            alone = [student for student in group if student in uploads and not in_teams]
            found |= {student: uploads[student] for student in alone}
            continue
        named = exact.get(key) or (spellings[squashed(key)] == 1 and loose.get(squashed(key)))
        # Moodle lists all of a student's groups in one cell, such as "Tuesday lab, Owls".
        among = {loose[part] for part in map(squashed, key.split(",")) if part in loose}
        uploaded = {uploads[student] for student in group if student in uploads}
        handed_in = [named] if named else sorted(among if "," in key and among else uploaded)
        if len(handed_in) > 1:
            raise InputError(
                f'The members of "{group[0].team}" handed in {len(handed_in)} entries: '
                f"{listed(handed_in)}.\n"
                "In the roster, give them the name of the one that counts as their team."
            )
        found |= {student: team for student in group for team in handed_in}
    return found


def _uploads(
    students: list[Student], teams: list[str], origins: dict[str, Origin]
) -> dict[Student, str]:
    """The entry that a student handed in, by Canvas id, else by a name that only they have."""
    canvas_ids = {
        team: origins[team].id
        for team in teams
        if team in origins and origins[team].system == "canvas"
    }
    by_id = {user: team for team, user in canvas_ids.items()}
    members = {team: origins[team].members if team in origins else () for team in teams}
    by_name = _unique((squashed(name), team) for team in teams for name in {team, *members[team]})
    owners = _unique((name, student) for student in students for name in _spellings(student))
    uploads = {
        student: by_name[name]
        for name, student in owners.items()
        if name in by_name and not (student.canvas_id and by_name[name] in canvas_ids)
    }
    return uploads | {s: by_id[s.canvas_id] for s in students if s.canvas_id in by_id}


def _spellings(student: Student) -> list[str]:
    words = student.name.replace(",", " ").split()
    orders = ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
    accounts = (student.login, student.email.partition("@")[0], student.student_id)
    return sorted(set(map(squashed, (*orders, *accounts))))


def _unique[T](pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    everything = list(pairs)
    counts = Counter(key for key, _ in everything)
    return {key: value for key, value in everything if key and counts[key] == 1}
