import json

import pandas as pd
import pytest
from projects import harness, make_project

from harness.errors import InputError
from harness.pipeline.explore import explore_competition


def test_explore_prints_tables_and_writes_its_page(project):
    text = project.harness("explore").stdout
    positives = (pd.read_csv(project.folder / "data/train.csv")["y"] == "Yes").sum()
    assert f"400 labelled training rows and 3 columns. {positives} rows" in text
    for part in ("VIF", "Positive mean", "Correlations", "Positive rate", "Adversarial AUC"):
        assert part in text
    assert (project.folder / text.split("Page: ")[1].strip()).is_file()


def test_a_kit_gives_the_same_numbers_for_the_training_rows(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    project.harness("kit", tmp_path / "kit")
    in_kit = json.loads(
        harness("-C", tmp_path / "kit", "explore", "--json", "--column", "A").stdout
    )
    here = explore_competition(project.folder, top=30)
    assert [detail["name"] for detail in in_kit["details"]] == ["a"]
    assert [(one["strength"], one["shifts"]["test"]["gap"]) for one in in_kit["columns"]] == [
        (one.strength, one.shifts["test"].gap) for one in here.columns
    ]


def test_no_number_depends_on_a_test_label(project):
    before = explore_competition(project.folder, top=30)
    path = project.folder / "data/test.csv"
    test = pd.read_csv(path)
    test.assign(y=test["y"].map({"Yes": "No", "No": "Yes"})).to_csv(path, index=False)
    assert explore_competition(project.folder, top=30) == before


def test_original_classes_are_counted_and_unlabelled_rows_compared(project):
    for name in ("train", "test"):
        path = project.folder / f"data/{name}.csv"
        table = pd.read_csv(path)
        table["y"] = ["Heart", "Skin", "Eye", "Eye"] * (len(table) // 4)
        table.loc[table["a"] > 1, "y"] = "Unknown"
        table.to_csv(path, index=False)
    project.add_rules('positive = "Heart"\nnegative = "rest"\nunlabelled = ["Unknown"]')
    found = explore_competition(project.folder, top=30)
    counts = pd.read_csv(project.folder / "data/train.csv")["y"].value_counts().to_dict()
    unlabelled = found.comparisons[0]
    assert (unlabelled.name, unlabelled.rows) == ("unlabelled", counts.pop("Unknown"))
    assert unlabelled.differs and {one.name: one.rows for one in found.classes} == counts
    assert [one.name for one in found.classes if one.positive] == ["Heart"]


def test_a_mistyped_column_gets_a_suggestion(project):
    with pytest.raises(InputError, match=r'no column "color"\. Did you mean "colour"'):
        explore_competition(project.folder, top=30, columns=["color"])


def test_the_curve_of_no_shows_on_age_has_the_reference_coefficients(real_data, tmp_path):
    table = (real_data / "noshow/KaggleV2-May-2016.csv.zip").read_bytes()
    (tmp_path / "train.csv.zip").write_bytes(table)
    rules = '[data]\ntrain = "train.csv.zip"\ntarget = "No-show"\n'
    (tmp_path / "competition.toml").write_text(rules)
    found = explore_competition(tmp_path, top=30, columns=["Age"])
    curve = found.details[0].curve
    assert (found.rows, found.positives) == (110_527, 22_319)
    assert (curve.intercept, curve.slope) == pytest.approx((-1.1377125, -0.0065622), abs=1e-7)
