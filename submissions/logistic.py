"""A penalised logistic regression on every column, with gaps filled and text encoded."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from harness.models import Preprocessor


def build(C=1.0):
    return make_pipeline(Preprocessor(), LogisticRegression(C=C))


def search_space(trial):
    # The smaller C is, the more the coefficients are pulled towards zero.
    return {"C": trial.suggest_float("C", 1e-3, 1e2, log=True)}
