"""Features of your own: the wait between booking and visit, and how a reminder changes it."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from harness.models import DateFeatures, Preprocessor


def add_features(X):
    return X.assign(
        LogLag=np.log1p(X["Lag"]),  # Most waits are short and a few are very long.
        LagWithoutReminder=X["Lag"] * (X["Reminder"] == "Not sent"),
    )


def build(alpha=1.0):
    return make_pipeline(
        DateFeatures(lag=("ScheduledDay", "AppointmentDay")),
        FunctionTransformer(add_features),
        Preprocessor(),
        LogisticRegression(alpha=alpha),
    )


def search_space(trial):
    return {"alpha": trial.suggest_float("alpha", 1e-2, 1e3, log=True)}
