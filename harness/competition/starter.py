"""The entry that every kit starts a team with."""

STARTER = '''\
"""A starter entry: a logistic regression on every column. Copy it, and make it yours."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from harness.models import Preprocessor


def build(C=1.0):
    """Return an unfitted model with fit(X, y) and predict_proba(X)."""
    return make_pipeline(Preprocessor(), LogisticRegression(C=C, max_iter=1000))


def search_space(trial):
    """Optional: the arguments of build that tuning may try."""
    return {"C": trial.suggest_float("C", 1e-4, 1e2, log=True)}
'''
