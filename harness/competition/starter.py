"""The entry that every kit starts a team with."""

STARTER = '''\
"""A starter entry: a logistic regression on every column. Copy it, and make it yours."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from harness.models import Preprocessor


def build(alpha=1.0):
    """Return an unfitted model with fit(X, y) and predict_proba(X)."""
    return make_pipeline(Preprocessor(), LogisticRegression(alpha=alpha, max_iter=1000))


def search_space(trial):
    """Optional: the arguments of build that tuning may try."""
    return {"alpha": trial.suggest_float("alpha", 1e-2, 1e4, log=True)}
'''
