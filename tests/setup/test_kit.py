import io
import shutil

import numpy as np
import pandas as pd
import pytest
from projects import Project, make_project, synthetic_table

from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.errors import InputError
from harness.pipeline.kit import kit_files, write_kit

TABLE = synthetic_table(300, seed=5)


def files_of(folder):
    competition = read_competition(folder)
    return kit_files(competition, load_data(competition))


def assert_same_view(folder, out):
    """A model sees in the kit just what it will see in the real run."""
    write_kit(folder, out)
    real, kit = (load_data(read_competition(place)) for place in (folder, out))
    assert kit.answers is None
    for name in ("X_train", "y_train", "X_validation", "y_validation", "groups", "times"):
        ours, theirs = getattr(real.split, name), getattr(kit.split, name)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        else:
            np.testing.assert_array_equal(ours, theirs)
    tests = [data.split.X_test.set_axis(data.test_ids).sort_index() for data in (real, kit)]
    pd.testing.assert_frame_equal(*tests, check_exact=True)
    pd.testing.assert_frame_equal(real.X_unlabelled, kit.X_unlabelled)
    return kit


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory):
    """A competition with private rows, awkward columns and no id, and its kit."""
    project = make_project(tmp_path_factory.mktemp("kit") / "real", private=True)
    rules = project.folder / "competition.toml"
    rules.write_text(rules.read_text().replace('id = "id"', 'drop = ["id"]'))
    for path in (project.folder / "data").iterdir():
        table = pd.read_csv(path)
        awkward = {"day": "2024-03-01", "empty": None, "note": "x" + table.id, "flag": table.a > 0}
        table.assign(**awkward).to_csv(path, index=False)
    assert "check starter" in project.harness("kit", "../kit").stdout
    return project, Project(project.folder.parent / "kit")


def test_the_starter_passes_check_inside_the_kit(handed_out):
    assert "baseline" in handed_out[1].harness("check", "starter").stdout


def test_predictions_made_in_the_kit_score_as_the_entry_does_in_the_real_run(handed_out):
    real, kit = handed_out
    out = real.folder / "submissions/by_file.csv"
    kit.harness("predict", "starter", "data/test.csv", "--out", out)
    for name in ("submissions/starter.py", "sample_predictions.csv"):
        shutil.copy(kit.folder / name, real.folder / "submissions")
    real.harness("run")
    scores = {team: entry["log_loss"] for team, entry in real.results().items()}
    assert scores["by_file"] == pytest.approx(scores["starter"], abs=1e-9)
    assert scores["starter"] < scores["sample_predictions"]
    assert scores["sample_predictions"] == pytest.approx(real.leaderboard()["baseline"]["log_loss"])


@pytest.mark.long
def test_every_command_in_the_readme_works(handed_out):
    kit = handed_out[1]
    lines = (kit.folder / "README.md").read_text().splitlines()
    calls = [line.split("#")[0].split()[1:] for line in lines if line.startswith("harness ")]
    assert [call[0] for call in calls] == ["explore", "check", "explain", "tune", "predict"]
    for call in calls:
        kit.harness(*call)


@pytest.mark.parametrize("has_id", [True, False])
def test_no_byte_of_a_kit_depends_on_a_test_label_or_usage(init, tmp_path, has_id):
    naming = {"id": "id"} if has_id else {"drop": ["id"]}
    test = TABLE[200:]
    other = test.assign(y=np.resize(["Yes", "", "No"], 100), Usage=["Private", "Ignored"] * 50)
    init("one", train=TABLE[:200], test=test, title="Lab", **naming)
    init("other", train=TABLE[:200], test=other, title="Lab", **naming)
    assert files_of(tmp_path / "one") == files_of(tmp_path / "other")


@pytest.mark.parametrize("naming", [{"id": "id"}, {"drop": ["id"]}])
def test_a_test_file_sorted_by_class_leaves_no_trace_in_order_or_ids(init, tmp_path, naming):
    test = TABLE[100:].sort_values("y")
    init(train=TABLE[:100], test=test, **naming)
    rows = pd.read_csv(io.BytesIO(files_of(tmp_path / "lab")["data/test.csv"]))
    assert rows.iloc[:, 0].is_monotonic_increasing
    labels = rows.merge(test, on=["a", "b"]).y == "Yes"
    assert len(labels) == 200
    assert abs(np.corrcoef(labels, np.arange(200))[0, 1]) < 0.25


def test_an_id_that_tells_the_labels_is_not_handed_out(init, tmp_path):
    init(data=TABLE.sort_values("y").assign(id=range(300)), split="50/50", id="id")
    with pytest.raises(InputError, match="Move it from id to drop"):
        write_kit(tmp_path / "lab", tmp_path / "kit")
    assert not (tmp_path / "kit").exists()


def test_validation_rows_types_and_folds_carry_over_but_dropped_columns_do_not(init, tmp_path):
    table = TABLE.assign(
        zone=np.resize(["1", "2", "NA"], 300),
        day=pd.date_range("2024-01-01", periods=300, freq="7h"),
        patient=[f"secret{n % 70}" for n in range(300)],
        seen=pd.date_range("2020-01-01", periods=300),
        y=TABLE.y.mask(TABLE.index % 10 == 0),
    )
    init(data=table, split="60/20/20", drop=["id", "patient", "seen"], text=["zone"])
    Project(tmp_path / "lab").add_rules('group = "patient"\ntime = "seen"')
    kit = assert_same_view(tmp_path / "lab", tmp_path / "kit")
    assert len(kit.X_unlabelled) == 30
    assert set(kit.split.X_train.zone) == {"1", "2", "NA"}
    assert not any(b"secret" in content for content in files_of(tmp_path / "lab").values())


def test_large_numbers_are_handed_out_as_they_were_typed(init, tmp_path):
    typed = ["29872499824296", "", "10000000000", "-12345678901.25", "9007199254740991", "0.5"]
    init(data=TABLE.assign(sum=np.resize(typed, 300)), split="50/50", id="id")
    assert_same_view(tmp_path / "lab", tmp_path / "kit")
    for folder in ("lab", "kit"):
        cells = pd.read_csv(tmp_path / folder / "data/train.csv", dtype=str, na_filter=False)
        assert set(cells["sum"]) == set(typed)


def test_a_category_called_na_that_only_test_rows_have_carries_over(init, tmp_path):
    init(train=TABLE[:200], test=TABLE[200:].replace("red", "NA"), id="id", text=["colour"])
    assert "NA" in set(assert_same_view(tmp_path / "lab", tmp_path / "kit").split.X_test.colour)


def test_a_long_table_carries_over_for_the_competitions_ids_alone(init, tmp_path):
    random = np.random.default_rng(0)
    people = TABLE[["id"]].assign(y=random.choice(["heart", "skin", "eye", "Unknown"], 300))
    long = pd.DataFrame(
        {
            "id": random.choice([*people.id, "stranger"], 4000),
            "code": [f"{code:04}" for code in random.integers(0, 40, 4000)],
            "count": random.integers(1, 9, 4000),
        }
    )
    classes = {"positive": ["heart"], "negative": ["rest"], "unlabelled": ["Unknown"]}
    overview, _ = init(data=people, split="60/20/20", id="id", long=long, private=0.5, **classes)
    assert (len(overview.features["counts"]), overview.leaks) == (40, [])
    assert_same_view(tmp_path / "lab", tmp_path / "kit")
    assert "stranger" not in (tmp_path / "kit/data/long.csv").read_text()
    assert "baseline" in Project(tmp_path / "kit").harness("check", "starter").stdout


def test_a_folder_that_holds_anything_is_refused(project):
    kept = project.write("kit/answers.csv", "mine")
    with pytest.raises(InputError, match="not empty"):
        write_kit(project.folder, kept.parent)
    assert list(kept.parent.iterdir()) == [kept]
