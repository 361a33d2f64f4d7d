"""A model to defend in a report: drop collinear columns by VIF, then add columns by AIC."""

from sklearn.pipeline import make_pipeline

from harness.models import DateFeatures, DropCollinear, ForwardSelect, Logit, Preprocessor


def build(max_vif=10.0, min_gain=2.0):
    return make_pipeline(
        DateFeatures(lag=("ScheduledDay", "AppointmentDay")),
        Preprocessor(scale=False),  # Unscaled, an odds ratio is per year, per day or per km.
        DropCollinear(threshold=max_vif),
        ForwardSelect(min_gain=min_gain),
        Logit(),
    )


def search_space(trial):
    return {
        "max_vif": trial.suggest_float("max_vif", 2, 20),
        "min_gain": trial.suggest_float("min_gain", 0, 10),
    }
