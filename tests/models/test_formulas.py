"""Formulas on a synthetic table, against R's own glm."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.models import FitWarning, Logit

pytestmark = pytest.mark.filterwarnings("ignore::harness.models.FitWarning")

FORMULAS = [
    "No.show ~ 1",
    "No.show ~ Age + Gender",
    "No.show ~ .",
    "No.show ~ . - Age - clinic",
    "No.show ~ Age * Gender",
    "No.show ~ Age:clinic",
    "No.show ~ clinic:Gender",
    "No.show ~ Gender + clinic:Gender",
    "No.show ~ Gender:Age + clinic + Age",
    "No.show ~ clinic * Gender * Age - clinic:Gender:Age",
    "No.show ~ (Age + Gender + clinic)^2",
    "No.show ~ (Age + visits) * (Gender + SMS.sent)",
    "No.show ~ clinic/Age",
    "No.show ~ clinic + Age %in% clinic",
    "No.show ~ Age + Age^2",
    "No.show ~ Age + I(Age^2) + I(-Age**3 / 1e3)",
    "No.show ~ log(Age) + sqrt(visits) + log(visits + 1, base = 2) + log10(`Blood pressure`)",
    "No.show ~ factor(visits) + as.factor(Gender)",
    "No.show ~ relevel(factor(clinic), ref = 'North') + factor(visits, levels = c(2, 0, 1, 3))",
    "No.show ~ `Blood pressure` * SMS.sent",
    "No.show ~ clinic + Gender - 1",
    "No.show ~ 0 + Age + Gender",
    "No.show ~ -1 + Age:Gender + clinic",
    "No.show ~ I(Age > 60) + I(Gender == 'M' & !SMS.sent | visits >= 2)",
    "No.show ~ I(clinic %in% c('east', 'North')) + I(visits %in% 1:2) + I(Age %% 2)",
    "No.show ~ ifelse(Age > 50, 'old', 'young') + pmin(visits, 2) + as.numeric(SMS.sent)",
    "No.show ~ poly(Age, 3) + poly(visits, 2, raw = TRUE)",
    "No.show ~ scale(Age) + I((visits - mean(visits))/sd(visits))",
    "No.show ~ cut(Age, c(0, 30, 60, Inf)) + cut(`Blood pressure`, 3)",
    "No.show ~ income + Gender",
    "No.show ~ is.na(income) + I(Age * 2) + Age",
]

R_SCRIPT = """
table <- read.csv("table.csv", check.names = FALSE)
levels <- unique(table$clinic)
table$clinic <- factor(table$clinic, levels[order(tolower(levels))])  # whatever the locale
for (formula in readLines("formulas.txt")) {
  fit <- glm(as.formula(formula), binomial, table, control = list(epsilon = 1e-11))
  fit <- glm(as.formula(formula), binomial, table, start = ifelse(is.na(coef(fit)), 0, coef(fit)))
  found <- coef(summary(fit))
  numbers <- function(x) paste0("[", paste(sprintf("%.15g", x), collapse = ","), "]")
  cat("[[", paste(encodeString(rownames(found), quote = '"'), collapse = ","), "],",
      numbers(found[, 1]), ",", numbers(found[, 2]), ",", numbers(AIC(fit)), "]\\n")
}
"""


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    rows = 600
    frame = pd.DataFrame(
        {
            "Age": random.integers(18, 90, rows),
            "Gender": random.choice(["M", "F"], rows),
            "clinic": random.choice(["North", "east", "West"], rows),
            "visits": random.integers(0, 4, rows),
            "SMS.sent": random.random(rows) < 0.4,
            "Blood pressure": random.normal(120, 10, rows).round(1),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.integers(10, 99, rows)),
        }
    )
    log_odds = 1 - 0.03 * frame.Age + 0.5 * (frame.Gender == "M") + 0.2 * frame.visits
    return frame.assign(**{"No.show": (random.logistic(size=rows) < log_odds).astype(int)})


@pytest.fixture(scope="module")
def from_r(table, tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("no Rscript on PATH")
    folder = tmp_path_factory.mktemp("r")
    spelled = table.assign(**{"SMS.sent": np.where(table["SMS.sent"], "TRUE", "FALSE")})
    spelled.to_csv(folder / "table.csv", index=False)
    (folder / "formulas.txt").write_text("\n".join(FORMULAS) + "\n")
    (folder / "fit.R").write_text(R_SCRIPT)
    done = subprocess.run(["Rscript", "fit.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(FORMULAS, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_gives_the_names_and_numbers_that_r_gives(formula, table, from_r):
    names, estimates, errors, (aic,) = from_r[formula]
    summary = Logit(formula).fit(table).summary()
    found = summary.to_frame()
    assert list(found.index) == names
    np.testing.assert_allclose(found.estimate, estimates, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(found.standard_error, errors, rtol=1e-6)
    assert summary.aic == pytest.approx(aic, abs=1e-6)


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_new_row_gets_the_same_probability_alone_as_among_others(formula, table):
    model = Logit(formula).fit(table)
    together = model.predict_proba(table)
    assert np.isfinite(together).all()
    for row in (0, int(table.income.isna().argmax())):
        np.testing.assert_allclose(model.predict_proba(table.iloc[[row]])[0], together[row])


def test_an_entry_may_name_the_target_that_it_gets_as_y(table):
    X, y = table.drop(columns="No.show"), table["No.show"]
    expected = Logit("No.show ~ Age").fit(table).coef_
    for formula in ("Age", "~ Age", "No.show ~ Age", "No-show~Age", "`No show` ~\n  Age "):
        np.testing.assert_allclose(Logit(formula).fit(X, y).coef_, expected)


def test_the_target_never_predicts_itself(table):
    names = Logit("No.show ~ .").fit(table, table["No.show"]).coefficient_names_
    assert "Age" in names
    assert "No.show" not in names


def test_a_column_answers_to_the_name_that_r_gives_it(table):
    renamed = table.rename(columns={"No.show": "No-show", "visits": "2nd visits"})
    model = Logit("No.show ~ Blood.pressure + log(X2nd.visits + 1)").fit(renamed)
    assert model.coefficient_names_ == ["`Blood pressure`", "log(X2nd.visits + 1)"]


def test_rows_with_gaps_are_counted_and_still_get_a_prediction(table):
    gaps = table.income.isna().sum()
    with pytest.warns(FitWarning, match=f'{gaps} of 600 rows lack "income"'):
        model = Logit("No.show ~ income + clinic").fit(table)
    assert model.summary().rows == 600 - gaps
    usual = table.dropna().clinic.mode()[0]
    new = pd.DataFrame(
        {"income": [table.income.median(), np.nan, np.nan], "clinic": [usual, None, "Moon"]}
    )
    assert np.ptp(model.decision_function(new)) == 0


def test_fill_missing_keeps_every_row(table):
    gappy = table.assign(clinic=table.clinic.mask(table.Age < 25))
    filled = gappy.fillna({"income": table.income.median(), "clinic": gappy.clinic.mode()[0]})
    model = Logit("No.show ~ income + clinic", fill_missing=True).fit(gappy)
    np.testing.assert_allclose(model.coef_, Logit("No.show ~ income + clinic").fit(filled).coef_)


def test_a_column_that_is_removed_or_empty_costs_no_rows(table):
    summary = Logit("No.show ~ . - income").fit(table.assign(blank=np.nan)).summary()
    assert summary.rows == 600
    assert summary.notes == ('Left out as missing in every row: "blank".',)


def test_dates_subtract_to_days_and_compare_with_text(table):
    booked = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.visits, unit="D")
    dated = table.assign(booked=booked, seen=booked + pd.to_timedelta(table.Age, unit="D"))
    model = Logit("No.show ~ I(seen - booked) + I(booked > '2024-01-02')").fit(dated)
    expected = Logit("No.show ~ Age + I(visits > 1)").fit(table)
    np.testing.assert_allclose(model.coef_, expected.coef_)


def test_a_sum_of_thousands_of_names_is_not_too_deep(table):
    assert Logit("No.show ~ " + " + ".join(["Age"] * 3000)).fit(table).coef_.shape == (1, 1)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("No.show ~ age", 'no such column. Did you mean "Age"'),
        ("No.show ~ . - Gendre", 'Did you mean "Gender"'),
        ("No.show ~ log(age)", 'Did you mean "Age"'),
        ("No.show ~ Blood pressure", 'has "pressure" where an operator.*backticks'),
        ("No.show ~ Age +", "ends where a column's name"),
        ("No.show ~ (Age", r'ends where "\)"'),
        ("No.show ~ table$Age", r'has "\$"'),
        ("No.show ~ 2 * Age", r"inside I\(\)"),
        ("No.show ~ Age^0.5", r"write I\(Age\^0.5\)"),
        ("No.show ~ log(visits)", r"log\(visits\) is infinite in \d+ rows"),
        ("No.show ~ log(clinic)", '"clinic" holds text'),
        ("No.show ~ sqrt(Age, 2)", "arguments that sqrt does not take"),
        ("No.show ~ __import__('os')", "which Logit does not have"),
        ("No.show ~ relevel(clinic, 'north')", 'Did you mean "North"'),
        ("No.show ~ C(visits)", 'Did you mean "factor"'),
        ("No.show ~ poly(visits, 4)", "number of distinct values"),
        ("No.show ~ factor(Age) * factor(`Blood pressure`)", "more than 5,000 coefficients"),
        ("No.show ~ " + "(" * 600 + "Age" + ")" * 600, "nested more than 100 deep"),
        ("No.show ~ I(" + "Age + " * 3000 + "1)", "nested more than 100 deep"),
        ("Gender ~ Age", "that column is not the target"),
    ],
    ids=lambda value: value[:40],
)
def test_a_faulty_formula_gets_a_message_that_names_the_fault(formula, message, table):
    with pytest.raises(ValueError, match=message):
        Logit(formula).fit(table, table["No.show"])


PIECES = ["Age", "clinic", "SMS.sent", "1", "0", "2", "'a'", ".", "I(", "log(", "factor(", "cut("]
PIECES += ["poly(", "c(", "(", ")", ")", ",", *"+-*/:^>&!", "==", "%in%"]


@given(st.lists(st.sampled_from(PIECES), max_size=7))
def test_any_text_is_a_model_or_a_plain_message(table, pieces):
    few = table.head(80)
    try:
        model = Logit("No.show ~ " + " ".join(pieces)).fit(few)
    except ValueError as error:
        assert "formula" in str(error) or '"' in str(error) or "intercept" in str(error)
    else:
        assert np.isfinite(model.predict_proba(few)).all()
