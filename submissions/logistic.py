"""A penalised logistic regression on every column, with gaps filled and text encoded."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from harness.models import Preprocessor


def build(alpha=1.0):
    return make_pipeline(Preprocessor(), LogisticRegression(alpha=alpha))


def search_space(trial):
    # The larger alpha is, the more the coefficients are pulled towards zero.
    return {"alpha": trial.suggest_float("alpha", 1e-2, 1e3, log=True)}
