import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from projects import LOGISTIC, make_project, model

from harness.pipeline.autograder import ENTRY_USER


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("gradescope"), private=True)
    project.submit("ada", LOGISTIC)
    project.harness("run")
    project.harness("gradescope")
    return project


@pytest.fixture
def layout(course):
    """Gradescope's /autograder, outside pytest's own folder, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        with zipfile.ZipFile(course.folder / "autograder.zip") as archive:
            for member in archive.infolist():
                os.chmod(archive.extract(member, root / "source"), member.external_attr >> 16)
        shutil.copy(root / "source/run_autograder", root)
        (root / "submission").mkdir()
        yield root


WITHOUT_LANDLOCK = """
import errno, os, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execv("./run_autograder", ["run_autograder"])
"""


def grade(root, source, *, landlock=True):
    if not (root / "environment").exists():
        (root / "environment").symlink_to(sys.prefix)
    (root / "submission/model.py").write_text(source)
    command = ["./run_autograder"] if landlock else [sys.executable, "-c", WITHOUT_LANDLOCK]
    subprocess.run(command, cwd=root)
    return json.loads((root / "results/results.json").read_text())


def peeking(root):
    return model(
        top="import os", fit=f"print('user', os.getuid()); open('{root}/source/answers.json')"
    )


def test_the_leaderboard_gets_the_public_scores_in_the_right_order(course, layout):
    results, expected = grade(layout, LOGISTIC), course.results()["ada"]
    columns = {column.pop("name"): column for column in results["leaderboard"]}
    assert columns["log-loss"] == {"value": round(expected["log_loss"], 4), "order": "asc"}
    assert columns["AUC"] == {"value": round(expected["auc"], 4), "order": "desc"}
    assert (results["score"], results["output_format"]) == (10, "text")


def test_an_entry_that_reaches_for_the_labels_gets_a_zero_and_the_reason(layout):
    results = grade(layout, peeking(layout))
    assert (results["score"], results["leaderboard"]) == (0, [])
    assert "model.py, line" in results["output"] and "PermissionError" in results["output"]


@pytest.mark.skipif(sys.platform != "linux", reason="takes Landlock away with seccomp")
def test_without_landlock_an_entry_runs_as_another_user_or_not_at_all(layout):
    layout.chmod(0o777)
    results = grade(layout, peeking(layout), landlock=False)
    assert results["score"] == 0
    assert layout.stat().st_mode & 0o022 == 0
    assert "not a grade" in results["output"] or f"user {ENTRY_USER}" in str(results["tests"])


def test_a_link_to_the_labels_is_not_followed_into_the_entry(layout):
    (layout / "submission/notes.json").symlink_to("../source/answers.json")
    results = grade(layout, LOGISTIC)
    assert (results["score"], "is a link" in results["output"]) == (0, True)


def test_the_zip_holds_no_private_label(course, layout):
    test = pd.read_csv(course.folder / "data/test.csv")
    labels = json.loads((layout / "source/answers.json").read_text())["labels"]
    assert set(labels) == set(test["id"][test["Usage"] == "Public"])
    assert {"y", "Usage"}.isdisjoint(pd.read_csv(layout / "source/competition/data/test.csv"))


def test_the_labels_that_grades_rest_on_are_packed_only_on_request(project):
    assert "--private 0.5" in project.harness("gradescope", expect=2).stderr
    assert not (project.folder / "autograder.zip").exists()
    assert "200 public rows" in project.harness("gradescope", "--allow-probing").stdout


def test_an_autograder_that_breaks_still_leaves_results(layout):
    assert subprocess.run(["./run_autograder"], cwd=layout, capture_output=True).returncode
    assert "not a grade" in json.loads((layout / "results/results.json").read_text())["output"]


@pytest.mark.parametrize("script", ["setup.sh", "run_autograder"])
@pytest.mark.parametrize(("folder", "mode"), [("unzipped", 0o775), ("source", 0o1777)])
def test_a_folder_that_is_not_the_autograders_own_is_left_alone(layout, script, folder, mode):
    (layout / "source").rename(layout / folder)
    layout.chmod(mode)
    before = sorted(layout.iterdir())
    done = subprocess.run(["bash", layout / folder / script], capture_output=True, text=True)
    assert done.returncode == 2 and "NEW/source" in done.stderr
    assert (sorted(layout.iterdir()), layout.stat().st_mode & 0o7777) == (before, mode)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--out", "leaderboard/a.zip"], "would put test labels"),
        (["--out", "data/test.csv"], "is not an autograder"),
        (["--package", "pandsa"], 'Did you mean "pandas"'),
    ],
)
def test_a_harmful_call_is_refused(course, arguments, words):
    assert words in course.harness("gradescope", *arguments, expect=2).stderr


@pytest.mark.long
def test_setup_installs_harness_and_entries_run_as_another_user(course, layout):
    path = {"PATH": "/usr/local/bin:/usr/bin:/bin"}
    system_python = shutil.which("python{}.{}".format(*sys.version_info), path=path["PATH"])
    if os.getuid() != 0 or not system_python:
        pytest.skip("needs root and a system Python of this version, as on Gradescope")
    # System packages are left alone, and the install is kept small.
    for name in ("apt-packages", "requirements.txt"):
        (layout / "source" / name).write_text("")
    subprocess.run(["bash", layout / "source/setup.sh"], env=os.environ | path, check=True)
    scored = grade(layout, LOGISTIC)["leaderboard"][0]["value"]
    assert scored == round(course.results()["ada"]["log_loss"], 4)
    refused = grade(layout, peeking(layout), landlock=False)["tests"][0]["output"]
    assert f"user {ENTRY_USER}" in refused and "PermissionError" in refused
