"""The commands that the manual shows, run from its pages."""

import shutil
import zipfile

import pytest
from page_commands import run_steps, steps
from projects import LOGISTIC, REPOSITORY, Project, harness, make_project
from server.hosting import Server

pytestmark = pytest.mark.long

ON_THE_EXAMPLE = ["explain", "explore", "repeating", "teams", "tuning"]


def steps_of(name):
    return list(steps((REPOSITORY / name).read_text(encoding="utf-8")))


def test_no_page_with_commands_is_left_out():
    pages = {page.stem for page in (REPOSITORY / "docs").glob("*.md") if steps_of(page)}
    # The recipes have tests of their own, and the commands of speed.md are benchmarks.
    assert pages - {"recipes", "speed"} == {*ON_THE_EXAMPLE, "instructors", "courses", "live"}


@pytest.mark.parametrize("page", ON_THE_EXAMPLE)
def test_a_page_works_in_the_example(page, tmp_path):
    harness("init", tmp_path, "--example")
    run_steps(steps_of(f"docs/{page}.md"), tmp_path)


@pytest.mark.parametrize("page", ["README.md", "docs/instructors.md"])
def test_a_table_becomes_a_final_leaderboard(page, tmp_path):
    shutil.copy(REPOSITORY / "data/train.csv", tmp_path / "visits.csv")
    # The README's first block would start these very tests. Its entry comes after its commands.
    script = [step for step in steps_of(page) if not step.startswith("make ")]
    run_steps([*script, "harness run --final"], tmp_path)
    final = Project(tmp_path / "lab").leaderboard("leaderboard-final")
    assert (final["scored"], final["rows"]) == ("private", 500)
    assert final["entries"][0]["beats_baseline"]["log_loss"]


def test_a_download_becomes_grades(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    with zipfile.ZipFile(project.folder / "submissions.zip", "w") as download:
        download.writestr("ada_1001_2001_model.py", LOGISTIC)
    run_steps(steps_of("docs/courses.md"), project.folder)
    assert project.results("leaderboard-final")["ada"]["status"] == "ok"
    assert "ada" in (project.folder / "grades/grades.csv").read_text(encoding="utf-8")
    assert (project.folder / "similar/pairs.csv").exists()
    assert zipfile.is_zipfile(project.folder / "autograder.zip")


def test_an_upload_reaches_the_final_leaderboard(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    project.write("model.py", LOGISTIC)
    opening, submit, *closing = steps_of("docs/live.md")
    add_team, serve = opening.splitlines()
    token = run_steps([add_team], project.folder).splitlines()[-1]
    # The page's port may be taken, so the server gets a free one.
    assert serve == "harness serve"
    assert "http://127.0.0.1:8000" in submit
    with Server(project).start() as server:
        submit = submit.replace("http://127.0.0.1:8000", server.url).replace("TOKEN", token)
        assert "Public score" in run_steps([submit], project.folder)
    run_steps(closing, project.folder)
    assert project.results("leaderboard-final")["ada"]["status"] == "ok"
    assert (tmp_path / "server-backup/live.db").exists()
