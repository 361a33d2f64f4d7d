import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.competition.config import read_competition
from harness.courses.download_names import canvas_claims
from harness.courses.membership import _uploads
from harness.courses.origins import read_origins
from harness.courses.roster import Student
from harness.entries.find import find_entries
from harness.errors import InputError
from harness.pipeline.importing import import_download

MODEL = "def build():\n    pass\n"


def download(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def held(project):
    folder = project.folder / "submissions"
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def origins(project):
    return json.loads((project.folder / "imported.json").read_text())["teams"]


def bring(project, path, **options):
    options = {"prefix": None, "overwrite": False, "dry_run": False} | options
    results, _ = import_download(read_competition(project.folder), path, **options)
    return {result.team: result for result in results}


def test_a_canvas_download_keeps_ids_and_late_marks(project, tmp_path):
    inner = download(tmp_path / "inner.zip", {"work/model.py": MODEL}).read_bytes()
    files = {
        "alpha_1041_88301_model-1.py": MODEL,
        "beta_LATE_1042_88302_model-2.py": MODEL,
        "beta_LATE_1042_88303_helpers-1.py": "",
        "team_7_1043_88304_2024_final.ipynb": "{}",
        "twin_1044_88305_model.R": "",
        "twin_1045_88306_code.zip": inner,
        "twin_1045_88307_report.pdf": "",
        "zoë_1046_88309_model-1.py": "new",
        "zoë_1046_88308_model.py": "old",
        "typist_1047_text.html": "",
    }
    said = project.harness("import", download(tmp_path / "canvas.zip", files)).stdout
    assert held(project) == [
        *("alpha.py", "beta/helpers.py", "beta/model.py", "team_7.ipynb", "twin-1044.R"),
        *("twin-1045/code.zip", "twin-1045/report.pdf", "zoë.py"),
    ]
    assert (project.folder / "submissions/zoë.py").read_text() == "new"
    assert not any(entry.fault for entry in find_entries(project.folder / "submissions")[0])
    assert [team for team, origin in origins(project).items() if origin["late"]] == ["beta"]
    assert origins(project)["team_7"]["id"] == "1043"
    assert "6 added" in said and "typist_1047_text.html" in said and "88308" in said


@given(
    st.from_regex(r"[a-z]{1,5}(_[a-z]{1,3})?(_?\d{1,3})?", fullmatch=True),
    st.booleans(),
    st.from_regex(r"(\d{1,4}_){0,2}[a-z]{1,5}\.py", fullmatch=True),
)
def test_digits_in_a_name_or_a_file_are_not_taken_for_canvas_ids(name, late, filename):
    item = f"{name}_{'LATE_' * late}51234_7654321_{filename}"
    [(origin, [claim])] = canvas_claims([item]).items()
    assert (origin.name, origin.id, origin.late, claim.filename) == (name, "51234", late, filename)


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
@pytest.mark.parametrize("unzipped", [False, True])
def test_every_layout_of_a_moodle_download_gives_the_same_entries(
    project, tmp_path, joint, unzipped
):
    files = {
        f"Group A_12_assignsubmission_file{joint}model.py": MODEL,
        f"Group A_12_assignsubmission_file{joint}extra.py": "",
        f"Group B_13_assignsubmission_file{joint}guesses.csv": "id,p\n",
        f"Group B_13_assignsubmission_onlinetext{joint}onlinetext.html": "",
    }
    path = download(tmp_path / "moodle.zip", files)
    if unzipped:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "moodle")
    bring(project, path)
    assert held(project) == ["Group A/extra.py", "Group A/model.py", "Group B.csv"]
    assert origins(project)["Group B"]["id"] == "13"


def from_moodle(project, tmp_path, contents):
    files = {
        f"{name}_{number}_assignsubmission_file_/model.py": content
        for number, (name, content) in enumerate(contents)
    }
    return bring(project, download(tmp_path / "moodle.zip", files))


def test_an_older_moodles_copies_for_each_member_become_one_entry(project, tmp_path):
    groups = {
        "Owls": ("a", "Jean-Luc One", "Jean-Paul Two", "Student Three"),
        "Red-Hawks": ("b", "Student Four", "Student Five"),
        "Red-Kites": ("b", "Participant", "Participant"),
        "Lab-1": ("c", "Student Six-Seven", "学生"),
        "Lab-2": ("d", "Student Eight"),
    }
    copies = [(f"{group}-{who}", files) for group, (files, *all_) in groups.items() for who in all_]
    results = from_moodle(project, tmp_path, copies)
    assert held(project) == sorted(f"{group}.py" for group in groups)
    assert set(results["Owls"].origin.members) == set(groups["Owls"][1:])
    assert from_moodle(project, tmp_path, copies[1:])["Owls"].action == "unchanged"
    known = read_origins(project.folder)
    assert _uploads([Student("Five, Student")], list(known), known) == {
        Student("Five, Student"): "Red-Hawks"
    }


@pytest.mark.parametrize(
    "names",
    [
        ["Jean-Luc One", "Jean-Paul Two", "Student Three"],
        ["Lab-1", "Lab-2"],
        ["Mon-Red", "Mon-Tan"],
    ],
)
def test_others_who_hand_in_the_same_files_stay_apart(project, tmp_path, names):
    assert list(from_moodle(project, tmp_path, [(name, MODEL) for name in names])) == names


def test_cloned_repositories_lose_their_prefix_their_history_and_no_link_is_followed(project):
    for team in ("red", "blue", "sly"):
        for name in ("model.py", "README.md", ".git/HEAD"):
            project.write(f"hw3-submissions/hw3-{team}/{name}", MODEL)
    clones = project.folder / "hw3-submissions"
    (clones / "hw3-sly/labels.csv").symlink_to(project.folder / "data/test.csv")
    results = bring(project, clones)
    assert held(project) == ["blue/README.md", "blue/model.py", "red/README.md", "red/model.py"]
    assert results["sly"].action == "not imported" and "is a link" in results["sly"].note


def test_nothing_is_overwritten_unasked_and_nothing_is_lost_when_asked(project, tmp_path):
    first = download(tmp_path / "1.zip", {"red_11_501_model.py": "1", "blue_12_502_model.py": "1"})
    second = download(
        tmp_path / "2.zip",
        {"red_LATE_11_503_a.R": "2", "blue_12_502_model.py": "1", "blue_13_504_model.py": "2"},
    )
    bring(project, first, dry_run=True)
    assert held(project) == [] and not (project.folder / "imported.json").exists()
    bring(project, first)
    actions = {team: result.action for team, result in bring(project, second).items()}
    assert actions == {"red": "kept the old one", "blue": "unchanged", "blue-13": "added"}
    assert "red.py" in held(project) and not origins(project)["red"]["late"]
    bring(project, second, overwrite=True)
    assert held(project) == ["blue-13.py", "blue.py", "red.R"] and origins(project)["red"]["late"]
    assert (project.folder / "submissions-replaced/1/red.py").read_text() == "1"


def test_a_path_that_leaves_the_download_writes_nothing_outside(project, tmp_path):
    files = {"a/../../../escaped.py": "", "../escaped.py": "", "good/model.py": MODEL}
    results = bring(project, download(tmp_path / "d.zip", files))
    assert held(project) == ["good.py"] and results["a"].action == "not imported"
    assert not list(tmp_path.rglob("escaped*"))


@pytest.mark.parametrize(
    ("name", "words"),
    [("nowhere", "no file"), ("data/test.csv", "as a zip"), ("one", "one team's"), (".", "itself")],
)
def test_what_is_no_download_is_refused(project, name, words):
    project.write("one/model.py", MODEL)
    with pytest.raises(InputError, match=words):
        bring(project, project.folder / name)


def test_a_folder_of_files_is_imported_by_name_and_keeps_a_late_mark_set_by_hand(project):
    for name in ("red.py", "blue.py", "group_1_2_final.py"):
        project.write(f"mail/{name}", MODEL)
    assert sorted(bring(project, project.folder / "mail")) == ["blue", "group_1_2_final", "red"]
    record = project.folder / "imported.json"
    record.write_text(record.read_text().replace("false", "true", 1))
    assert bring(project, project.folder / "mail")["blue"].origin.late
    assert origins(project)["blue"]["late"]
