"""Gradient boosting: small trees, each correcting the ones before it."""

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline

from harness.models import DateFeatures, Preprocessor


def build(learning_rate=0.1, max_depth=3):
    return make_pipeline(
        DateFeatures(lag=("ScheduledDay", "AppointmentDay")),
        Preprocessor(),
        HistGradientBoostingClassifier(learning_rate=learning_rate, max_depth=max_depth),
    )


def search_space(trial):
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
        "max_depth": trial.suggest_int("max_depth", 1, 6),
    }
