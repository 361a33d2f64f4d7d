"""Each recipe in docs/recipes.md, run from the page itself on synthetic tables."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from page_commands import run_steps, steps
from projects import REPOSITORY

PAGE = (REPOSITORY / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = {section.partition("\n")[0]: section for section in PAGE.split("\n## ")[1:]}


def follow(start_of_title, folder):
    (recipe,) = (text for title, text in RECIPES.items() if title.startswith(start_of_title))
    return run_steps(steps(recipe), folder)


def numbers_after(label, printed):
    """The numbers on the last table line that starts with this label."""
    line = re.findall(rf"^{label}  .*", printed, re.MULTILINE)[-1]
    cells = re.findall(r"-?\d[\d,.]*(?:e[-+]\d+)?", line[len(label) :])
    return [float(cell.replace(",", "")) for cell in cells]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def happens(random, log_odds):
    return (random.logistic(size=len(log_odds)) < log_odds).astype(int)


def test_the_page_has_the_five_recipes_that_are_tested_here():
    assert len(RECIPES) == 5


def test_no_shows_with_the_cutoff_at_the_training_share(tmp_path, random):
    table = pd.DataFrame(
        {
            "AppointmentID": random.permutation(2000) + 5_000_000,
            "Age": random.integers(0, 95, 2000),
            "Gender": random.choice(["F", "M"], 2000),
            "SMS_received": random.integers(0, 2, 2000),
        }
    )
    missed = happens(random, -0.8 - 0.02 * table.Age + 0.6 * table.SMS_received)
    table["No.show"] = np.where(missed, "Yes", "No")
    table[:1400].to_csv(tmp_path / "train.csv", index=False)
    table[1400:].to_csv(tmp_path / "test.csv", index=False)
    follow("No-shows", tmp_path)
    board = json.loads((tmp_path / "noshows/leaderboard/leaderboard.json").read_text())
    assert board["cutoff"] == pytest.approx(missed[:1400].mean())
    assert board["baseline"]["error"] == pytest.approx(missed[1400:].mean())
    assert board["entries"][0]["beats_baseline"] == {"log_loss": True, "error": False}


def test_cancellations_against_booking_lag(tmp_path, random):
    lag = random.integers(0, 120, 3000)
    booked = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9000, 3000), "h")
    table = pd.DataFrame(
        {
            "Booked": booked,
            "Visit": booked.normalize() + pd.to_timedelta(lag, "D"),
            "Cancelled": happens(random, -1.7431 + 0.01658 * lag),
        }
    )
    table.to_csv(tmp_path / "bookings.csv", index=False)
    printed = follow("Cancellations", tmp_path)
    estimate, error, *_, low, high = numbers_after("Lag", printed)
    assert estimate == pytest.approx(0.01658, abs=3 * error)
    assert 1 < low < np.exp(estimate) < high < 1.03
    assert re.search(r"log\(p / \(1 - p\)\) = -1\.\d+ \+ 0\.01\d+ \* Lag", printed)


def test_prescribers_with_vif_forward_aic_and_odds_ratios(tmp_path, random):
    claims = random.integers(10, 400, 2000)
    table = pd.DataFrame(
        {
            "NPI": random.permutation(2000) + 10**9,
            "Gender": random.choice(["F", "M"], 2000),
            "Claims": claims,
            "Patients": claims // 3 + random.integers(0, 9, 2000),
            "Years": random.integers(1, 40, 2000),
        }
    )
    table["OpioidPrescriber"] = happens(random, -2.5 + 0.008 * claims + (table.Gender == "M"))
    table.to_csv(tmp_path / "prescribers.csv", index=False)
    printed = follow("Prescribers", tmp_path)
    assert numbers_after("rows", printed) == [1200, 400, 400]
    assert re.search(r"^Patients +[\d.]+ +high VIF", printed, re.MULTILINE)
    path = printed.split("The path of ForwardSelect\n")[1].split("\n\n")[0].splitlines()[2:]
    assert [line.split()[0] for line in path] == ["(Intercept)", "Claims", "Gender_M"]
    *_, low, high = numbers_after("Gender_M", printed)
    assert low < np.e < high


def test_one_specialty_from_procedure_counts(tmp_path, random):
    ids = np.array([f"p{number:04d}" for number in random.permutation(600)])
    truth = random.choice(["Cardiology", "Family", "Surgery"], 600)
    unknown = random.random(600) < 0.25
    table = pd.DataFrame({"physician": ids, "specialty": np.where(unknown, "Unknown", truth)})
    table.to_csv(tmp_path / "physicians.csv", index=False)
    rows = [
        (physician, f"{93000 + code}", random.integers(1, 30))
        for physician, specialty in zip(ids, truth, strict=True)
        for code in random.choice(30, 8, replace=False) + 20 * (specialty == "Cardiology")
    ]
    long = pd.DataFrame(rows, columns=["physician", "code", "count"])
    long.to_csv(tmp_path / "procedures.csv", index=False)
    follow("One specialty", tmp_path)
    found = pd.read_csv(tmp_path / "specialty/unknowns.csv", index_col="physician")
    assert sorted(found.index) == sorted(ids[unknown])
    called = found.loc[ids[unknown], "class"] == "Cardiology"
    assert (called == (truth[unknown] == "Cardiology")).mean() > 0.95


def test_diabetes_with_a_classification_report(tmp_path, random):
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

    means = {"Glucose": 120, "BMI": 32, "Age": 33, "SkinThickness": 20}
    table = pd.DataFrame({name: random.normal(m, m / 4, 768).round(1) for name, m in means.items()})
    table["Outcome"] = happens(random, -8.4 + 0.035 * table.Glucose + 0.11 * table.BMI)
    table.to_csv(tmp_path / "diabetes.csv", index=False)
    printed = follow("Diabetes", tmp_path)

    train, test = (
        pd.read_csv(tmp_path / f"diabetes/data/{name}.csv") for name in ("train", "test")
    )
    used = ["Glucose", "BMI", "Age"]
    called = (
        LogisticRegression(solver="newton-cholesky")
        .fit(train[used], train.Outcome)
        .predict(test[used])
    )
    precision, recall, f1, _ = precision_recall_fscore_support(test.Outcome, called, average=None)
    expected = [0, *confusion_matrix(test.Outcome, called)[0], precision[0], *recall, f1[0]]
    assert len(test) == 192
    assert numbers_after("test", printed) == pytest.approx(expected, abs=6e-4)
