"""The simplest real model: a logistic regression on one column."""

from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def build():
    age = make_column_transformer(("passthrough", ["Age"]))
    return make_pipeline(age, LogisticRegression())
