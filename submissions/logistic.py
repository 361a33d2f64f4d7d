"""A penalised logistic regression on the numbers and the categories."""

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def build(C=1.0):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), ["Gender", "Clinic", "Insurance", "Reminder"]),
    )
    return make_pipeline(columns, LogisticRegression(C=C))


def search_space(trial):
    return {"C": trial.suggest_float("C", 1e-3, 1e2, log=True)}
