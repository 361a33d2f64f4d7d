import csv
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from projects import Project, make_project

from harness.competition.config import read_competition
from harness.courses.aliases import aliases
from harness.errors import InputError
from harness.pipeline.grades import write_grades

ROSTER = """\
Name,Email,Student ID,Team
"One, Student",one@example.org,007,Team Red
Student Two,two@example.org,008,team red
=Three,three@example.org,009,blue
Student Four,,010,early
Student Five,five@example.org,011,
Student Six,six@example.org,012,brokn
"""
EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5),Synthetic (9),Final Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,10.00,(read only)
"One, Student",41,007,s1,A,-1.50,,80
"Two, Student",77,,s2,A,EX,,70
"Five, Student",78,011,s5,A,3.00,4.00,60
"Student, Test",79,,s9,A,,,0
"""


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    """Under aliases. Red and blue tie on private rows; early is right on public rows alone."""
    project = make_project(tmp_path_factory.mktemp("grades") / "course", private=True)
    project.add_rules("[grades]\naliases = true\nlowest_error = 3\nlate_penalty = 1")
    test = pd.read_csv(project.folder / "data/test.csv")
    right = np.where(test["y"] == "Yes", 0.8, 0.2)
    public = test["Usage"] == "Public"
    guesses = {
        "teamred_41_901_p.csv": np.where(public, 0.5, right),
        "blue_LATE_42_902_p.csv": np.where(public, 0.5, right),
        "early_43_903_p.csv": np.where(public, right, 1 - right),
    }
    with zipfile.ZipFile(project.folder / "canvas.zip", "w") as archive:
        for name, values in guesses.items():
            archive.writestr(name, test[["id"]].assign(p=values).to_csv(index=False))
        archive.writestr("broken_44_904_Broken's report.pdf", "")
    project.harness("import", "canvas.zip")
    project.harness("run")
    project.harness("run", "--final")
    project.write("roster.csv", ROSTER)
    project.write("export.csv", EXPORT)
    return project


@pytest.fixture
def course(ranked, tmp_path):
    return Project(shutil.copytree(ranked.folder, tmp_path / "course"))


def rows(project, name):
    with (project.folder / "grades" / name).open(encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def graded(project, roster=None, export=None, **options):
    roster = roster and project.write("other.csv", roster)
    export = export and project.folder / export
    done = write_grades(read_competition(project.folder), roster, export, **options)
    return {mark.student.label: mark.points for mark in done.marks}, " ".join(done.notices)


def test_the_final_ranking_becomes_three_gradebooks(course):
    said = course.harness("grades", "--roster", "roster.csv").stdout
    assert rows(course, "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Synthetic"],
        ["Points Possible", "", "", "", "", "10"],
        ["One, Student", "", "007", "one@example.org", "", "11.5"],
        ["Student Two", "", "008", "two@example.org", "", "11.5"],
        ["'=Three", "", "009", "three@example.org", "", "10.5"],
        ["Student Four", "", "010", "", "", "6"],
    ]
    assert [row[:2] for row in rows(course, "moodle.csv")] == [
        ["ID number", "Synthetic"],
        *(["007", "11.5"], ["008", "11.5"], ["009", "10.5"], ["010", "6"]),
    ]
    assert [row[-2] for row in rows(course, "grades.csv")[-2:]] == ["", ""]
    assert "Student Five" in said and 'Did you mean "broken"?' in said
    assert "Teams without a student: broken." in said


def test_the_public_ranking_counts_only_when_asked_for(course):
    shutil.rmtree(course.folder / "leaderboard-final")
    assert "Run `harness run --final`" in course.harness("grades", expect=2).stderr
    assert not (course.folder / "grades").exists()
    points, _ = graded(course, public=True)
    assert (points["early"], points["broken"]) == (13, 0)
    assert ["early", "43", "", "", "", "13"] in rows(course, "canvas.csv")
    assert any(
        "invalid). " in row[-1] and "harness check" in row[-1] for row in rows(course, "grades.csv")
    )


def test_a_ranking_without_entries_gives_no_grades(project):
    project.harness("run")
    with pytest.raises(InputError, match="no entries to grade"):
        graded(project)


def one_private_label_flipped(course):
    test = pd.read_csv(course.folder / "data/test.csv")
    test.loc[1, "y"] = {"Yes": "No", "No": "Yes"}[test.loc[1, "y"]]
    test.to_csv(course.folder / "data/test.csv", index=False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda course: course.submit("newcomer", ""), "Handed in or changed: newcomer."),
        (lambda course: course.write("submissions/blue.csv", ""), "or changed: blue."),
        (lambda course: (course.folder / "submissions/blue.csv").unlink(), "submissions/: blue."),
        (lambda course: course.add_rules("[scoring]\ncutoff = 0.9"), "toml: scoring.cutoff."),
        (one_private_label_flipped, "Changed: data/test.csv."),
    ],
)
def test_a_ranking_that_is_out_of_date_gives_no_grades(course, change, words):
    change(course)
    with pytest.raises(InputError, match=f"{words}\nRun `harness run --final`"):
        graded(course)
    assert not (course.folder / "grades").exists()


def test_a_table_saved_another_way_and_a_new_title_leave_the_ranking_current(course):
    train = course.folder / "data/train.csv"
    train.write_text(train.read_text().replace(",", ";"))
    rules = course.folder / "competition.toml"
    rules.write_text(rules.read_text().replace("Synthetic", "Lab 3"))
    assert graded(course)[0]["teamred"] == 11.5


def test_a_final_ranking_gives_way_once_there_are_no_private_rows(course):
    path = course.folder / "data/test.csv"
    pd.read_csv(path).drop(columns="Usage").to_csv(path, index=False)
    course.harness("run")
    assert write_grades(read_competition(course.folder), None, None).source == "leaderboard"


def test_ties_can_each_get_the_whole_extra_credit(course):
    course.add_rules('ties = "full"')
    assert graded(course)[0] == {"teamred": 13, "blue": 12, "early": 6, "broken": 0}


def test_a_canvas_export_changes_in_one_column_only(course):
    _, notices = graded(course, ROSTER, "export.csv")
    expected = EXPORT.replace(",,80", ",11.5,80").replace(",,70", ",11.5,70").replace("    ", "")
    written = [row for row in rows(course, "canvas.csv") if any(row)]
    assert written == list(csv.reader(expected.splitlines()))
    assert "Student, Test" in notices and "Student Four" in notices


def test_an_excused_student_stays_so(course):
    course.write("export.csv", EXPORT.replace(",,70", ",EX,70"))
    _, notices = graded(course, ROSTER, "export.csv")
    written = [row[6] for row in rows(course, "canvas.csv") if row[1] in ("41", "77")]
    assert written == ["11.5", "EX"] and "Two, Student is excused" in notices


def test_points_are_not_written_into_an_assignment_with_another_maximum(course):
    course.write("export.csv", EXPORT.replace("10.00,(r", "20.00,(r"))
    with pytest.raises(InputError, match=r"out of 20\.00, but these points are out of 10"):
        graded(course, ROSTER, "export.csv")


def test_a_team_is_found_through_the_member_who_uploaded(course):
    roster = "name,canvas_user_id,Project group\nA,43,Owls\nB,50,Owls\n"
    assert graded(course, roster)[0] == {"A": 6, "B": 6}
    with pytest.raises(InputError, match='"Owls" handed in 2 entries'):
        graded(course, roster.replace("50", "41"))


def test_a_student_in_several_moodle_groups_gets_the_one_that_has_an_entry(course):
    roster = 'name,Groups\nA,"Tuesday lab, Team Red"\nB,Team Red\nC,"early, Monday lab"\n'
    assert graded(course, roster)[0] == {"A": 11.5, "B": 11.5, "C": 6}
    with pytest.raises(InputError, match="2 entries: blue and early"):
        graded(course, roster + 'D,"blue, early"\n')


def test_a_zero_is_given_only_when_no_entry_is_left_over(course):
    roster = "username\nteamred\nblue\nearly\nabsent\n"
    assert graded(course, roster)[0]["absent"] is None
    assert graded(course, roster + "broken\n")[0]["absent"] == 0


@pytest.mark.parametrize(
    ("roster", "rules", "words"),
    [
        ("team,colour\nblue,x\n", "", "no column that names a student"),
        ("name,team\nA,blue\nA,early\n", "", 'A in both "blue" and "early"'),
        (ROSTER, 'assignment = "Final Score 2"', "Canvas ignores"),
    ],
)
def test_what_would_give_wrong_grades_is_refused(course, roster, rules, words):
    course.add_rules(rules)
    with pytest.raises(InputError, match=words):
        graded(course, roster)
    assert not (course.folder / "grades").exists()


def test_under_aliases_no_published_file_names_a_team(ranked):
    published = [p for p in ranked.folder.glob("leaderboard*/**/*") if p.is_file()]
    ours = b"".join(p.read_bytes().lower() for p in published if p.parent.name != "assets")
    assert len(ranked.results()) == 4
    assert [name for name in (b"teamred", b"broken") if name in ours] == []


def test_aliases_last_as_teams_join_and_differ_between_equal_competitions(project, tmp_path):
    competition = read_competition(project.folder)
    first = aliases(competition, ["red", "blue"])
    shutil.rmtree(competition.cache)
    later = aliases(competition, ["Blue", "red", *map(str, range(1000))])
    assert (later["red"], later["Blue"]) == (first["red"], first["blue"])
    assert len(set(later.values())) == 1002
    twin = read_competition(make_project(tmp_path / "twin").folder)
    assert aliases(twin, ["red", "blue"]) != first
