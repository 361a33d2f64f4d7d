import numpy as np
import pandas as pd
import pytest
from projects import Project, harness
from sklearn import metrics
from sklearn.model_selection import train_test_split

SPLIT = ("--split", "75/25", "--seed", 0)
ENTRY = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

def build():
    chosen = make_column_transformer(("passthrough", {columns}))
    # As in the published values, the intercept is penalised too.
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return make_pipeline(chosen, FunctionTransformer(add_dummy_feature), model)
"""


def scored_both_ways(folder, source, target, columns, *options, stratify):
    """Our leaderboard, checked against scikit-learn alone, and the latter's confusion matrix."""
    harness("init", folder, "--data", source, "--target", target, *SPLIT, *options)
    project = Project(folder)
    project.submit("ada", ENTRY.format(columns=columns))
    project.harness("run")

    table = pd.read_csv(source)
    y = table[target].isin([1, "Yes"])
    X_train, X_test, y_train, y_test = train_test_split(
        table[columns], y, test_size=0.25, random_state=0, stratify=y if stratify else None
    )
    exec(ENTRY.format(columns=columns), entry := {})
    p = entry["build"]().fit(X_train, y_train).predict_proba(X_test)[:, 1]
    expected = {
        "log_loss": metrics.log_loss(y_test, p),
        "error": metrics.zero_one_loss(y_test, p > 0.5),
        "auc": metrics.roc_auc_score(y_test, p),
        "brier": metrics.brier_score_loss(y_test, p),
        "balanced_error": 1 - metrics.balanced_accuracy_score(y_test, p > 0.5),
    }
    board = project.leaderboard()
    ours = {name: board["entries"][0][name] for name in expected}
    assert ours == pytest.approx(expected, abs=1e-12, rel=0)
    baseline = metrics.log_loss(y_test, np.full(len(p), y_train.mean()))
    assert board["baseline"]["log_loss"] == pytest.approx(baseline, abs=1e-12, rel=0)
    return board, metrics.confusion_matrix(y_test, p > 0.5).tolist()


def test_pima_goes_from_init_to_its_reference_values(real_data, tmp_path):
    source = real_data / "pima/diabetes.csv"
    columns = list(pd.read_csv(source).columns.drop(["SkinThickness", "Outcome"]))
    board, confusion = scored_both_ways(
        tmp_path, source, "Outcome", columns, "--no-stratify", stratify=False
    )
    assert confusion == [[119, 11], [26, 36]]
    assert board["entries"][0]["log_loss"] == pytest.approx(0.4522, abs=5e-5)
    assert board["baseline"]["log_loss"] == pytest.approx(0.63171, abs=5e-6)


def test_no_shows_go_from_init_to_the_scores_of_scikit_learn(real_data, tmp_path):
    source = real_data / "noshow/KaggleV2-May-2016.csv.zip"
    columns = ["Age", "Scholarship", "SMS_received"]
    board, _ = scored_both_ways(
        tmp_path, source, "No-show", columns, "--id", "AppointmentID", stratify=True
    )
    assert board["rows"] == 27_632


@pytest.mark.parametrize(
    ("name", "options", "rows", "positives"),
    [
        ("heart/Heart.csv", {"target": "AHD"}, 303, 139),
        ("telco/Telco-Customer-Churn.csv", {"target": "Churn", "id": "customerID"}, 7_043, 1_869),
        (
            "credit/default of credit card clients.xlsx",
            {"target": "default payment next month", "id": "ID"},
            30_000,
            6_636,
        ),
    ],
)
def test_a_real_table_goes_through_init_untouched(real_data, init, name, options, rows, positives):
    overview, _ = init(data=str(real_data / name), split="60/20/20", **options)
    assert sum(part.rows for part in overview.parts) == rows
    assert sum(part.positives for part in overview.parts) == positives
    assert not [leak for leak in overview.leaks if "gives the target away" in leak]


def test_the_real_long_table_goes_through_init_untouched(real_data, init):
    overview, _ = init(
        data=str(real_data / "purchases/households.csv"),
        long=str(real_data / "purchases/purchases.csv"),
        split="75/25",
        target="household_comp",
        id="household_id",
        positive=["1 Adult Kids", "2 Adults Kids"],
        negative=["rest"],
        unlabelled=["Unknown"],
    )
    train, test, unlabelled = overview.parts
    assert (train.rows + test.rows, unlabelled.rows) == (801, 1_573)
    assert train.positives + test.positives == 288
