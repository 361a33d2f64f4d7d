"""The task that fits and predicts as `fit` does, then reads a model fitted on all the rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import check_array

from harness.models import DropCollinear, ForwardSelect, Logit, Preprocessor, newton
from harness.models.estimation import MAX_COEFFICIENTS, estimate
from harness.models.matrices import dense
from harness.models.summary import INTERCEPT
from harness.phrases import listed, quoted
from harness.worker.assignment import Assignment
from harness.worker.fit import fit_and_predict
from harness.worker.shuffled_rows import ShuffledRows

_STANDARDISED = (
    "Preprocessor standardised the numbers, so a number's odds ratio is for one standard "
    "deviation. For the column's own units, use Preprocessor(scale=False)."
)
_RESCALED = (
    "The pipeline rescales its columns, so the odds ratios and the equation are in those units."
)
_SELECTED = (
    "ForwardSelect chose these columns on the same rows, so their p-values and intervals look "
    "better than they are."
)
_NO_ERRORS = (
    "This fit is penalised, weighted or short of the likelihood's maximum, so it has no standard "
    "errors, p-values or AIC. For those, use harness.models.Logit."
)


def perform(assignment: Assignment) -> None:
    job, split = assignment.job, assignment.split
    asked = {
        name: rows.frame(split) if isinstance(rows, ShuffledRows) else rows
        for name, rows in job.arguments["predict"].items()
    }
    assignment.job = replace(job, arguments={**job.arguments, "predict": asked})
    model = fit_and_predict(assignment)
    if model is not None and job.arguments["train_rows"] is None:
        _report_model(assignment, model)


def _report_model(assignment: Assignment, model: Any) -> None:
    assignment.stage("explain")
    split = assignment.split
    try:
        *before, last = _steps(model)
        reading: dict[str, Any] = {
            "dropped": [
                list(item)
                for step in before
                if isinstance(step, DropCollinear)
                for item in step.dropped_.items()
            ],
            "path": [
                [column, aic]
                for step in before
                if isinstance(step, ForwardSelect)
                for column, aic in zip(step.path_["column"], step.path_["aic"], strict=True)
            ],
            "logistic": _logistic(before, last, split.X_train, split.y_train.to_numpy(np.float64)),
        }
    except Exception as error:
        # The predictions stand, whatever an unusual pipeline does when it is taken apart.
        reading = {"fault": assignment.describe(error)}
    assignment.report(reading=reading)


def _steps(model: Any) -> Iterator[Any]:
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            # A resampler takes part in fitting only.
            if step not in (None, "passthrough") and not hasattr(step, "fit_resample"):
                yield from _steps(step)
    else:
        yield model


def _logistic(before: list[Any], last: Any, X: pd.DataFrame, y: Any) -> dict[str, Any] | None:
    if type(last) is Logit:
        found = _from_logit(last)
    elif type(last) in (LogisticRegression, LogisticRegressionCV):
        found = _from_scikit_learn(before, last, X, y)
    else:
        return None
    scales, units = _units(before, last)
    found["standardised"] = {name: scales[name] for name in found["names"] if name in scales}
    selected = found["standard_errors"] and any(isinstance(s, ForwardSelect) for s in before)
    notes = [units, _references(before, last), _SELECTED if selected else ""]
    found["notes"] += filter(None, notes)
    return found


def _from_logit(model: Logit) -> dict[str, Any]:
    summary = model.summary()
    return {
        "names": [one.name for one in summary.coefficients],
        "estimates": [one.estimate for one in summary.coefficients],
        "standard_errors": [one.standard_error for one in summary.coefficients],
        "rows": summary.rows,
        "log_likelihood": summary.log_likelihood,
        "null_log_likelihood": -summary.null_deviance / 2,
        "notes": list(summary.notes),
    }


def _from_scikit_learn(before: list[Any], last: Any, X: Any, y: Any) -> dict[str, Any]:
    names, estimates = _names(before, last, X), last.coef_[0].tolist()
    if last.fit_intercept:
        names, estimates = [INTERCEPT, *names], [float(last.intercept_[0]), *estimates]
    for step in before:
        X = step.transform(X)
    reached = newton.log_likelihood(y, dense(last.decision_function(X)))
    errors = None
    # Scikit-learn has had three ways to say so.
    no_penalty = {"alpha": 0, "C": math.inf, "penalty": None}
    unpenalised = any(getattr(last, name, "") == value for name, value in no_penalty.items())
    if unpenalised and len(names) <= MAX_COEFFICIENTS:
        matrix = check_array(X, accept_sparse="csc", dtype=np.float64)
        best = estimate(matrix, y, names, intercept=last.fit_intercept)
        if not best.warnings and best.log_likelihood - reached < 0.01:
            errors = best.standard_errors.tolist()
    return {
        "names": names,
        "estimates": estimates,
        "standard_errors": errors,
        "rows": len(y),
        "log_likelihood": reached,
        "null_log_likelihood": newton.null_log_likelihood(y),
        "notes": [_NO_ERRORS] * (errors is None),
    }


def _names(before: list[Any], last: Any, X: pd.DataFrame) -> list[str]:
    if hasattr(last, "feature_names_in_"):
        return [str(name) for name in last.feature_names_in_]
    names: Any = X.columns
    for step in before:
        try:
            names = step.get_feature_names_out(getattr(step, "feature_names_in_", names))
        except AttributeError, ValueError, TypeError:
            names = None
    if names is None or len(names) != last.n_features_in_:
        names = [f"x{position}" for position in range(last.n_features_in_)]
    return [str(name) for name in names]


def _units(before: list[Any], last: Any) -> tuple[dict[str, tuple[float, float]], str]:
    """What the equation must do to a column to take it in its own units, and a note on units."""
    changing = [step for step in before if not isinstance(step, DropCollinear | ForwardSelect)]
    standardised = {}
    # A formula may take a function of a column, which would then be left in the wrong units.
    if changing and isinstance(changing[-1], Preprocessor) and not getattr(last, "formula", None):
        standardised = changing.pop().standardisation()
    parts = [*changing, *(part for step in changing for part in _settings(step))]
    scalers = StandardScaler | MinMaxScaler | RobustScaler
    if any(isinstance(p, scalers) or (isinstance(p, Preprocessor) and p.scale) for p in parts):
        return {}, _RESCALED
    return standardised, _STANDARDISED if standardised else ""


def _references(before: list[Any], last: Any) -> str:
    """After a selection, the levels that were left out would count as the reference too."""
    encoders: list[Any] = [step for step in before[-1:] if isinstance(step, Preprocessor)]
    encoders += [last.design_] if type(last) is Logit else []
    levels = [
        f"{quoted(level)} for {column}"
        for encoder in encoders
        for column, level in encoder.reference_levels().items()
    ]
    if not levels:
        return ""
    return f"A level's odds ratio is against its column's reference level: {listed(levels, 15)}."


def _settings(step: Any) -> list[Any]:
    return list(step.get_params().values()) if hasattr(step, "get_params") else []
