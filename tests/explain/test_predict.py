import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from projects import synthetic_table

from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.entries.find import read_entry
from harness.entries.predictions import match_predictions
from harness.errors import InputError
from harness.pipeline.build_settings import parse_params
from harness.pipeline.predict import predict_rows
from harness.records import Entry, Form, Status
from harness.reports.predictions import PredictedRows, predictions_csv

ENTRY = """
from harness.models import Logit

def build(formula="b"):
    return Logit(formula)

def search_space(trial):
    return {"formula": trial.suggest_categorical("formula", ["a + b"])}
"""


def fitted(project, formula):
    train = pd.read_csv(project.folder / "data/train.csv")
    return smf.logit(formula, train.assign(y=(train.y == "Yes").astype(int))).fit(disp=0)


def test_new_rows_keep_their_order_and_ids_and_follow_the_cutoff(project):
    project.submit("ada", ENTRY)
    project.add_rules("[scoring]\ncutoff = 0.3")
    new = synthetic_table(30, seed=9).assign(
        id=[f"{row:03d}" for row in range(30, 0, -1)], note="x"
    )
    new[["note", "b", "colour", "id", "a"]].to_csv(project.folder / "new.csv", index=False)
    project.write("out/new.csv", '\ufeff"id, as text",probability,class\r\n1,0.5,No\r\n')
    options = ["--out", "out/new.csv", "--params", '{"formula": "a + colour + I(2 * a)"}']
    said = project.harness("predict", "ada", "new.csv", *options).stdout
    assert "Wrote 30 rows" in said
    assert "I(2 * a)" in said, "the warning about the column that was left out"
    found = pd.read_csv(project.folder / "out/new.csv", dtype={"id": str})
    expected = fitted(project, "y ~ a + colour").predict(new)
    assert list(found.columns) == ["id", "probability", "class"]
    assert found.id.tolist() == new.id.tolist()
    np.testing.assert_allclose(found.probability, expected)
    assert found["class"].tolist() == np.where(expected > 0.3, "Yes", "No").tolist()


def test_the_test_table_gives_an_entry_with_the_tuned_models_predictions_even_without_ids(project):
    project.submit("ada", ENTRY)
    rules = project.folder / "competition.toml"
    rules.write_text(rules.read_text().replace('id = "id"', 'drop = ["id"]\n[tuning]\ntrials = 1'))
    project.harness("predict", "ada", "data/test.csv", "--out", "submissions/file.csv")
    data = load_data(read_competition(project.folder))
    entry = read_entry(project.folder / "submissions/file.csv")
    run = match_predictions(entry, data.test_ids, data.id_name)
    assert run.status is Status.OK, run.message
    expected = fitted(project, "y ~ a + b").predict(data.split.X_test)
    np.testing.assert_allclose(run.predictions["test"], expected)


@pytest.mark.parametrize(
    ("entry", "out", "message"),
    [
        ("ada", "data/train.csv", "would be lost"),
        ("ada", "submissions/../new.csv", "would be lost"),
        ("ada", "roster.csv", "other than predictions"),
        ("ada", "loans.csv", "other than predictions"),
        ("ada", "submissions/ada.py", r"must name a \.csv file"),
        ("file", "out.csv", "no model that could score new rows"),
        ("adda", "out.csv", 'Did you mean "ada"'),
    ],
)
def test_a_call_that_cannot_work_is_refused_and_changes_no_file(project, entry, out, message):
    project.submit("ada", ENTRY)
    project.write("submissions/file.csv", "id,probability\n")
    project.write("roster.csv", "student,team\n")
    project.write("loans.csv", "id,income,default_probability\n")
    table = project.write("new.csv", "a,b,colour\n1,2,red\n")
    before = {path: path.read_bytes() for path in project.folder.rglob("*.*")}
    with pytest.raises(InputError, match=message):
        predict_rows(project.folder, entry, table, project.folder / out, params=None)
    assert {path: path.read_bytes() for path in project.folder.rglob("*.*")} == before


def test_without_a_table_or_unlabelled_rows_the_message_names_a_table(project):
    project.submit("ada", ENTRY)
    with pytest.raises(InputError, match=r"no unlabelled rows\.\n.*data/test\.csv"):
        predict_rows(project.folder, "ada", None, project.folder / "out.csv", params=None)


@pytest.mark.parametrize("command", ["explain", "predict"])
def test_an_entry_that_cannot_be_opened_is_named_once(project, command):
    project.write("submissions/ada.zip", "not a zip")
    options = ["--out", "out.csv"] if command == "predict" else []
    said = project.harness(command, "ada", *options, expect=1).stderr
    assert said.startswith("ada (invalid): ada.zip is not a zip") and said.count("ada.zip") == 1


def test_ids_with_accents_get_the_mark_that_excel_needs_and_still_match():
    written = predictions_csv(PredictedRows("n°", ["Zoë"], [0.25], ["No"], "Yes", 0.5, []))
    assert written == "n°,probability,class\nZoë,0.25,No\n".encode("utf-8-sig")
    entry = Entry("t", "t.csv", Form.PREDICTIONS, "t.csv", {"t.csv": written})
    run = match_predictions(entry, np.array(["Zoë"], dtype=object), "n°")
    assert run.predictions["test"].tolist() == [0.25]


def test_ids_and_classes_never_become_spreadsheet_formulas_and_still_match():
    ids = ["=1+1", "-12", 'a,"b"']
    written = predictions_csv(
        PredictedRows("id", ids, [0.1, 0.2, 0.7], ["-1", "-1", "@x"], "@x", 0.5, [])
    )
    assert written == b'id,probability,class\n\'=1+1,0.1,-1\n-12,0.2,-1\n"a,""b""",0.7,\'@x\n'
    entry = Entry("t", "t.csv", Form.PREDICTIONS, "t.csv", {"t.csv": written})
    run = match_predictions(entry, np.array(ids, dtype=object), "id")
    assert run.status is Status.OK, run.message
    assert run.predictions["test"].tolist() == [0.1, 0.2, 0.7]


@pytest.mark.parametrize(
    "typed",
    [
        '{"C": 0.1, "on": true, "kind": null}',
        "{'C': 0.1, 'on': True, 'kind': None}",
        " build(C=0.1, on=True, kind=None) ",
        "build(**{'C': 1e-1}, on=True, kind=None)",
        "C=0.1, on=True, kind=None",
    ],
)
def test_parameters_are_read_as_json_or_as_tune_prints_them(typed):
    assert parse_params(typed, Entry("t", "t.py")) == {"C": 0.1, "on": True, "kind": None}


@pytest.mark.parametrize(
    "typed",
    ["{C: 0.1}", "[1]", "0.1", "build(C=print(1))", "{1: 2}", "{" * 9999],
    ids=lambda typed: typed[:20],
)
def test_parameters_that_are_not_plain_values_are_refused_and_never_run(typed):
    with pytest.raises(InputError, match="not a set of plain values"):
        parse_params(typed, Entry("t", "t.py"))


def test_an_r_entry_takes_no_parameters():
    with pytest.raises(InputError, match="no Python function build"):
        parse_params("C=1", Entry("t", "t.R", Form.R))
