"""Published figures on real tables, as statsmodels and scikit-learn give them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

from harness import metrics
from harness.models import DateFeatures, Logit, Preprocessor


@pytest.fixture(scope="module")
def no_shows(real_data):
    dates = ["ScheduledDay", "AppointmentDay"]
    table = pd.read_csv(
        real_data / "noshow/KaggleV2-May-2016.csv.zip", usecols=[*dates, "Age", "No-show"]
    )
    return table.assign(**{name: pd.to_datetime(table[name].str[:-1]) for name in dates})


@pytest.fixture(scope="module")
def pima(real_data):
    return pd.read_csv(real_data / "pima/diabetes.csv")


def test_no_shows_against_age(no_shows):
    found = Logit("No.show ~ Age").fit(no_shows).summary().to_frame()
    assert found.estimate.round(7).tolist() == [-1.1377125, -0.0065622]
    assert found.standard_error.round(7).tolist() == [0.0137146, 0.0003279]


def test_no_shows_with_only_an_intercept(no_shows):
    chance = Logit("No.show ~ 1").fit(no_shows).predict_proba(no_shows)[:, 1]
    assert round(metrics.log_loss(no_shows["No-show"] == "Yes", chance), 5) == 0.50307


def test_no_shows_against_booking_lag(no_shows):
    model = make_pipeline(DateFeatures(lag=("ScheduledDay", "AppointmentDay")), Logit("Lag"))
    model.fit(no_shows.drop(columns="No-show"), no_shows["No-show"])
    assert model[-1].summary().to_frame().estimate.round(6).tolist() == [-1.677543, 0.025855]


def test_diabetes_against_glucose_bmi_and_age(pima):
    summary = Logit("Outcome ~ Glucose + BMI + Age").fit(pima).summary()
    found = summary.to_frame().round(6)
    assert found.estimate.tolist() == [-8.393743, 0.032512, 0.081590, 0.030157]
    assert found.standard_error.tolist() == [0.666067, 0.003329, 0.013526, 0.007632]
    assert (round(summary.deviance, 4), round(summary.aic, 4)) == (755.6846, 763.6846)
    assert round(summary.mcfadden_r2, 6) == 0.239359


def test_diabetes_on_a_quarter_held_out(pima):
    X, y = pima.drop(columns=["Outcome", "SkinThickness"]), pima.Outcome
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)
    # The figures are liblinear's, which penalises the intercept as it would a column of ones.
    model = make_pipeline(
        Preprocessor(scale=False),
        FunctionTransformer(add_dummy_feature),
        LogisticRegression(solver="newton-cholesky", fit_intercept=False),
    )
    chance = model.fit(X_train, y_train).predict_proba(X_test)[:, 1]
    assert metrics.confusion(y_test, chance, 0.5) == metrics.Confusion(119, 11, 26, 36)
    assert round(metrics.log_loss(y_test, chance), 4) == 0.4522
    assert round(metrics.log_loss(y_test, np.full(len(y_test), y_train.mean())), 5) == 0.63171


def test_published_coefficients_give_the_published_probability_at_a_lag_of_ten():
    model = Logit("Lag").fit(pd.DataFrame({"Lag": [0, 1, 2, 3]}), [0, 1, 0, 1])
    model.intercept_[:], model.coef_[:] = -1.7431, 0.01658
    assert model.predict_proba(pd.DataFrame({"Lag": [10]}))[0, 1].round(4) == 0.1712
