"""A random forest: many trees, averaged. It finds interactions by itself."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from harness.models import DateFeatures, Preprocessor


def build(min_samples_leaf=10, max_features=0.3):
    return make_pipeline(
        DateFeatures(lag=("ScheduledDay", "AppointmentDay")),
        Preprocessor(),
        # Leaves of one row give probabilities of 0 and 1, which log-loss punishes.
        RandomForestClassifier(min_samples_leaf=min_samples_leaf, max_features=max_features),
    )


def search_space(trial):
    return {
        "min_samples_leaf": trial.suggest_int("min_samples_leaf", 2, 60, log=True),
        "max_features": trial.suggest_float("max_features", 0.1, 0.8),
    }
