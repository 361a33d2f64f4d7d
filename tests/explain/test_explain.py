import json
import re
import shutil
import subprocess
import sys
import textwrap
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from projects import make_project, model, synthetic_table
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression

from harness.analysis.explain_importance import plan_shuffles
from harness.analysis.explain_model import read_model
from harness.analysis.explain_scores import Predicted, overfitting, split_report
from harness.competition.config import read_competition
from harness.competition.folds import make_folds
from harness.competition.loading import load_data
from harness.entries.find import resolve_entry
from harness.errors import EntryError, InputError
from harness.models.matrices import sparse_frame
from harness.pipeline.explain import explain_entry
from harness.pipeline.explain_fits import explain_with
from harness.pipeline.opening import open_sandbox
from harness.records import Split
from harness.reports.explain import explanation_json, explanation_text
from harness.reports.pages.explain import explain_pages

FORMULA = """
from harness.models import Logit

def build(formula="y ~ b"):
    return Logit(formula)
"""
IMPORTS = """
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from harness.models import *
"""


def labelled(path):
    table = pd.read_csv(path)
    return table.assign(y=(table.y == "Yes").astype(int))


def no_progress(done, total):
    pass


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    """One real call, with cross-validation, private rows and typed parameters."""
    project = make_project(tmp_path_factory.mktemp("explain") / "competition", private=True)
    project.submit("ada", FORMULA)
    options = ["--json", "--test", "--params", "build(formula='y ~ a + colour')"]
    return project, json.loads(project.harness("explain", "ada", *options).stdout)


def test_the_coefficients_are_those_of_statsmodels(explained):
    project, found = explained
    expected = smf.logit("y ~ a + colour", labelled(project.folder / "data/train.csv")).fit(disp=0)
    order = ["Intercept", "a", "colour[T.green]", "colour[T.red]"]
    rows = pd.DataFrame(found["logistic"]["coefficients"])
    assert found["params"] == {"formula": "y ~ a + colour"}
    assert rows.name.tolist() == ["(Intercept)", "a", "colourgreen", "colourred"]
    np.testing.assert_allclose(rows.odds_ratio, np.exp(expected.params[order]), rtol=1e-6)
    np.testing.assert_allclose(rows.p_value, expected.pvalues[order], rtol=1e-6)
    assert found["logistic"]["aic"] == pytest.approx(expected.aic, abs=1e-6)
    assert found["logistic"]["notes"][0].endswith('"blue" for colour.')
    assert "colourred" in (project.folder / "reports/explain-ada/index.html").read_text()


def test_each_split_is_scored_on_its_own_rows_and_test_on_public_ones_only(explained):
    project, found = explained
    train, test = (labelled(project.folder / f"data/{name}.csv") for name in ("train", "test"))
    public = test[test.Usage == "Public"]

    def chances(fitted_on, rows):
        return smf.logit("y ~ a + colour", fitted_on).fit(disp=0).predict(rows)

    folds = make_folds(load_data(read_competition(project.folder)).split, 5, seed=0)
    held_out = pd.concat(chances(train.iloc[fit], train.iloc[held]) for fit, held in folds)
    expected = {
        "train": (train.y, chances(train, train)),
        "cross-validation": (train.y, held_out.sort_index()),
        "test": (public.y, chances(train, public)),
    }
    assert [split["name"] for split in found["splits"]] == list(expected)
    for split, (y, p) in zip(found["splits"], expected.values(), strict=True):
        precision, recall, f1, rows = peer.precision_recall_fscore_support(y, p > 0.5, average=None)
        classes = pd.DataFrame(split["classes"]).set_index("name").loc[["No", "Yes"]]
        np.testing.assert_allclose(classes.T, [rows, precision, recall, recall[::-1], f1])
        assert list(split["confusion"].values()) == list(peer.confusion_matrix(y, p > 0.5).flat)
        assert split["log_loss"] == pytest.approx(peer.log_loss(y, p))
        assert split["auc"] == pytest.approx(peer.roc_auc_score(y, p))
        assert sum(split["curves"]["rows"]) == len(y)
    assert found["overfitting"].startswith("No sign of overfitting")


def test_explaining_leaves_scikit_learn_to_the_sandbox():
    code = "import sys, harness.pipeline.explain_fits, harness.reports.explain; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in imported and not {"sklearn", "scipy"} & set(imported)


def test_a_column_that_the_model_ignores_has_no_importance(explained):
    rises = {one["column"]: one["increase"] for one in explained[1]["importances"]}
    assert list(rises) == ["a", "colour", "b"]
    assert rises["a"] > 0.1
    assert rises["b"] == 0


class HandedOnce:
    """Lets many explanations of one competition share a sandbox."""

    def __init__(self, runner, split):
        runner.hand(split)
        self.run, self.slots, self.isolation = runner.run, runner.slots, runner.isolation

    def hand(self, split):
        self.last_handed = split


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A competition with a validation table, and a function that explains its entries."""
    project = make_project(tmp_path_factory.mktemp("lab") / "competition")
    synthetic_table(300, seed=3).to_csv(project.folder / "data/validation.csv", index=False)
    project.add_rules('validation = "data/validation.csv"')
    competition = read_competition(project.folder)
    with open_sandbox(competition, isolation="preferred") as sandbox:
        runner = HandedOnce(sandbox, load_data(competition).split)

        def explain(team, test=False):
            entry = resolve_entry(project.folder, team)
            data = load_data(competition)
            found = explain_with(
                competition, data, entry, runner, None, test=test, show=no_progress
            )
            assert test or runner.last_handed.X_test.empty
            assert json.loads(explanation_json(found))["team"] == team
            assert explain_pages(found)["index.html"]
            return found

        yield project, explain


def explain_model(lab, expression):
    project, explain = lab
    project.submit("team", f"{IMPORTS}\ndef build():\n    return {expression}\n")
    return explain("team")


def test_a_tree_that_memorises_is_told_so_and_has_no_coefficients(lab):
    found = explain_model(lab, "make_pipeline(Preprocessor(), DecisionTreeClassifier())")
    assert [(split.name, split.rows) for split in found.splits] == [
        ("train", 400),
        ("validation", 300),
    ]
    assert found.overfitting.startswith("The model overfits: AUC is 1.000")
    assert "does not beat the baseline" in found.overfitting
    assert found.splits[0].curves.true_positive_rate
    assert found.logistic is None
    assert "no coefficients" in explanation_text(found)


def test_a_penalised_model_inside_a_search_has_odds_ratios_but_no_p_values(lab):
    numbers = "make_column_transformer((StandardScaler(), ['a', 'b']))"
    search = f"GridSearchCV(make_pipeline({numbers}, LogisticRegression()), {{}}, cv=2)"
    summary = explain_model(lab, search).logistic
    _, a, b = summary.coefficients
    assert (a.name, b.name) == ("standardscaler__a", "standardscaler__b")
    assert b.odds_ratio < 1 < a.odds_ratio
    assert (a.p_value, summary.aic) == (None, None)
    assert "penalised" in summary.notes[0]
    assert "rescales" in summary.notes[1]


@pytest.mark.parametrize(("name", "value"), [("C", "np.inf"), ("alpha", "0")])
def test_an_unpenalised_scikit_learn_model_gets_the_full_summary(lab, name, value):
    if name not in LogisticRegression().get_params():
        pytest.skip(f"this scikit-learn's LogisticRegression has no {name}")
    ours = explain_model(lab, "make_pipeline(Preprocessor(), Logit())").logistic
    theirs = explain_model(
        lab, f"make_pipeline(Preprocessor(), LogisticRegression({name}={value}))"
    )
    pd.testing.assert_frame_equal(theirs.logistic.to_frame(), ours.to_frame(), rtol=0.05)
    assert "one standard deviation" in ours.notes[0]
    assert ours.notes[1].endswith('reference level: "blue" for colour.')


def test_the_printed_equation_gives_the_models_log_odds_from_the_tables_own_numbers(lab):
    found = explain_model(lab, "make_pipeline(Preprocessor(), ForwardSelect(), Logit())")
    printed = re.search(r"log\(p / \(1 - p\)\) = (.*?)\n\n", explanation_text(found), re.DOTALL)[1]
    train = labelled(lab[0].folder / "data/train.csv")
    columns = pd.get_dummies(train.drop(columns="id"), dtype=float)
    chosen = " + ".join(step.column for step in found.path[1:])
    expected = smf.logit(f"y ~ {chosen}", columns).fit(disp=0).fittedvalues
    np.testing.assert_allclose(columns.eval(" ".join(printed.split())), expected, atol=1e-3)
    notes = " ".join(found.logistic.notes)
    assert "look better than they are" in notes and "reference level" not in notes


def test_a_model_that_never_says_yes_has_no_precision_and_no_curve(lab):
    found = explain_model(lab, "Logit('1')")
    positive = found.splits[1].classes[1]
    assert (positive.precision, positive.recall, positive.f1) == (None, 0, 0)
    assert "Shuffling changes nothing for 3 columns." in explanation_text(found)


def test_names_that_a_terminal_would_act_on_stay_text(lab):
    rename = r"FunctionTransformer(lambda X: X[['a']].set_axis(['\x1b[2J\n'], axis=1))"
    text = explanation_text(explain_model(lab, f"make_pipeline({rename}, Logit())"))
    assert r"\x1b[2J\n" in text
    assert "\x1b" not in text


def test_a_forged_summary_is_left_out_and_the_scores_stand(lab):
    project, explain = lab
    forge = """
    import harness.worker.explain
    harness.worker.explain._logistic = lambda *_: {"names": ["a"], "estimates": [float("nan")]}
    """
    project.submit("forger", FORMULA + textwrap.dedent(forge))
    found = explain("forger")
    assert found.logistic is None
    assert "malformed" in found.notes[0]
    assert found.splits[1].auc > 0.5


HONEST = {
    "names": ["a"],
    "estimates": [800.0],
    "standard_errors": [1.0],
    "rows": 9,
    "log_likelihood": -1.0,
    "null_log_likelihood": -2.0,
    "notes": [],
}


@pytest.mark.parametrize(
    "change",
    [
        {"estimates": [float("inf")]},
        {"estimates": [float("nan")]},
        {"estimates": []},
        {"standard_errors": [-1]},
        {"null_log_likelihood": 0},
        {"log_likelihood": float("-inf")},
        {"names": [{"a": 1}]},
        {"notes": ["x"] * 1000},
    ],
    ids=lambda change: str(change)[:30],
)
def test_numbers_from_the_sandbox_are_checked(change):
    assert read_model({"logistic": HONEST}).logistic.coefficients[0].odds_ratio is None
    assert read_model({"logistic": HONEST | change}).logistic is None


def test_a_zipped_notebook_is_explained_like_a_script(lab):
    project, explain = lab
    cell = {"cell_type": "code", "source": FORMULA, "metadata": {}, "outputs": []}
    with zipfile.ZipFile(project.folder / "submissions/book.zip", "w") as archive:
        notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        archive.writestr("model.ipynb", json.dumps(notebook))
    assert explain("book").logistic == explain_model(lab, "Logit('b')").logistic


@pytest.mark.skipif(not shutil.which("Rscript"), reason="no Rscript on PATH")
def test_an_r_entry_gets_the_scores_and_importances_of_the_same_model_in_python(lab):
    project, explain = lab
    project.write(
        "submissions/rhea.R",
        """
        fit_predict <- function(train, test) {
          predict(glm(y ~ a + colour, binomial, train), test, type = "response")
        }
        """,
    )
    found, expected = explain("rhea"), explain_model(lab, "Logit('a + colour')")
    assert found.splits[1].log_loss == pytest.approx(expected.splits[1].log_loss)
    assert found.importances[0].increase == pytest.approx(expected.importances[0].increase)
    assert "R entry" in found.notes[0]


def test_a_file_of_predictions_has_test_scores_only(lab):
    project, explain = lab
    test = labelled(project.folder / "data/test.csv")
    answer = test[["id"]].assign(probability=1 / (1 + np.exp(-test.a)))
    answer.to_csv(project.folder / "submissions/file.csv", index=False)
    found = explain("file", test=True)
    (split,) = found.splits
    assert split.log_loss == pytest.approx(peer.log_loss(test.y, answer.probability))
    assert "has no model" in explanation_text(found)
    with pytest.raises(InputError, match="add --test"):
        explain_entry(
            project.folder, "file", test=False, params=None, trust_entries=False, show=no_progress
        )


def test_an_entry_cannot_read_the_test_labels_that_it_is_scored_on(lab):
    project, explain = lab
    project.submit("peek", model(fit=f"open({str(project.folder / 'data/test.csv')!r}).read()"))
    with pytest.raises(EntryError, match=r"peek\.py, line \d+, in fit"):
        explain("peek", test=True)


def test_asking_for_test_scores_without_labels_is_refused(project):
    project.submit("ada", FORMULA)
    path = project.folder / "data/test.csv"
    pd.read_csv(path).drop(columns="y").to_csv(path, index=False)
    done = project.harness("explain", "ada", "--test", expect=2)
    assert re.match("--test needs the test labels", done.stderr)


def test_of_a_wide_table_the_columns_that_matter_are_shuffled_and_stay_sparse():
    random = np.random.default_rng(0)
    X = sparse_frame(random.poisson(0.1, (500, 120)), [f"c{code}" for code in range(120)])
    y = (X.c119.to_numpy() > 0).astype(int)
    X = pd.concat(
        [X, pd.DataFrame({"hint": np.where(y, "a", "b"), "serial": map(str, X.index)})], axis=1
    )
    plan = plan_shuffles(X, y, [500])
    assert len(plan.columns) == 50
    assert {"c119", "hint"} <= set(plan.columns)
    shuffled = plan.shuffled(np.arange(500), seed=0).frame(Split(X, pd.Series(y), X, "y"))
    assert shuffled.dtypes.equals(X.dtypes)
    chances = np.where(shuffled.c119.to_numpy() > 0, 0.9, 0.1)
    first, second, *_ = plan.importances([plan.increases(y, chances)])
    assert (first.column, second.increase) == ("c119", 0)


@pytest.mark.parametrize("validating", [False, True])
def test_copies_of_a_row_in_one_group_make_an_importance_no_surer(tmp_path, validating):
    project = make_project(tmp_path / "competition")
    project.submit("ada", model(predict="return 1 / (1 + np.exp(1 - 3 * X.a.to_numpy()))"))
    for seed, name in enumerate(["train", "validation"][: 1 + validating]):
        visits = pd.concat([synthetic_table(30, seed)] * 30).rename(columns={"id": "patient"})
        visits.to_csv(project.folder / f"data/{name}.csv", index=False)
    project.add_rules('drop = ["patient"]\n' + 'validation = "data/validation.csv"' * validating)

    def error():
        options = {"test": False, "params": None, "trust_entries": False, "show": no_progress}
        return explain_entry(project.folder, "ada", **options)[0].importances[0].standard_error

    by_row = error()
    project.add_rules('[tuning]\ngroup = "patient"')
    assert error() > 3 * by_row


def test_a_gap_in_auc_may_be_luck_where_many_rows_are_of_few_groups():
    y, p = np.tile([0, 0, 0, 1, 1, 1], 100), np.tile([0.1, 0.2, 0.7, 0.6, 0.8, 0.9], 100)
    report = partial(split_report, cutoff=0.5, train_share=0.5, negative="no", positive="yes")
    train = report(Predicted("train", "", y, y / 2))
    for groups, word in ((None, "The model overfits"), (np.arange(600) % 6, "No clear over")):
        rows = Predicted("validation", "", y, p, groups)
        assert overfitting(train, report(rows), rows).startswith(word)
