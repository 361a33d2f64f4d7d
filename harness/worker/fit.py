"""The task that fits an entry and predicts."""

import random
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from harness.entries.probabilities import probability_fault
from harness.records import Form, Predictions, Split, Status
from harness.worker.assignment import Assignment, Refusal
lazy from harness.worker.r_script import fit_predict
lazy from harness.worker.tuning.arguments import replay

# Loose enough for float32 and for probabilities that were rounded to four places.
_ROW_SUM_TOLERANCE = 1e-3


def perform(assignment: Assignment) -> None:
    fit_and_predict(assignment)


def fit_and_predict(assignment: Assignment) -> Any:
    """Sends the predictions that the job asks for. Gives the fitted model, or None for R."""
    split, arguments = assignment.split, assignment.job.arguments
    X, y = split.X_train, split.y_train
    if (rows := arguments.get("train_rows")) is not None:
        X, y = X.iloc[rows].reset_index(drop=True), y.iloc[rows].reset_index(drop=True)
    asked = {name: rows_asked(split, where) for name, where in arguments["predict"].items()}
    if assignment.job.entry.form is Form.R:
        _fit_in_r(assignment, X, y, asked)
        return None
    model = fit_model(assignment, chosen_params(assignment), X, y)
    assignment.stage("predict")
    for name, frame in asked.items():
        values = positive_probabilities(model, frame) if len(frame) else np.empty(0)
        assignment.predictions(name, values)
    return model


def rows_asked(split: Split, where: object) -> pd.DataFrame:
    if isinstance(where, str):
        where = getattr(split, f"X_{where}")
    if isinstance(where, pd.DataFrame):
        return where.copy(deep=False)
    return split.X_train.iloc[np.asarray(where)].reset_index(drop=True)


def count_rows(split: Split, where: Any) -> int:
    return len(getattr(split, f"X_{where}") if isinstance(where, str) else where)


def chosen_params(assignment: Assignment) -> Mapping[str, Any]:
    """The keywords for `build`. A search's draws are replayed, since keywords need not be JSON."""
    arguments = assignment.job.arguments
    if (drawn := arguments.get("drawn")) is None:
        return dict(arguments.get("params", {}))
    module = assignment.load()
    assignment.stage("search_space")
    return replay(module.search_space, drawn)


def _fit_in_r(
    assignment: Assignment, X: pd.DataFrame, y: pd.Series[int], asked: dict[str, pd.DataFrame]
) -> None:
    new_rows = pd.concat(asked.values(), ignore_index=True)
    values = _checked(fit_predict(assignment, X, y, new_rows), len(new_rows), "fit_predict")
    ends = np.cumsum([len(frame) for frame in asked.values()])
    for name, part in zip(asked, np.split(values, ends[:-1]), strict=True):
        assignment.predictions(name, part)


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    _seed_new_generators(f"import {seed}")


def _seed_new_generators(seed: str) -> None:
    """Replaces the entropy that default_rng() and RandomState() take when given no seed."""
    vars(np.random.bit_generator)["randbits"] = random.Random(seed).getrandbits


def build_model(assignment: Assignment, params: Mapping[str, Any]) -> Any:
    module = assignment.load()
    assignment.stage("build")
    # Afresh for each model, since a search fits several in one process.
    _seed_new_generators(f"build {assignment.job.seed}")
    model = module.build(**params)
    if isinstance(model, type):
        raise _not_a_model(assignment, f"the class {model.__name__}, not an instance of it")
    _require_method(assignment, model, "fit")
    return model


def _require_method(assignment: Assignment, model: Any, method: str) -> None:
    if not hasattr(model, method):
        kind = "None" if model is None else type(model).__name__
        raise _not_a_model(assignment, f"{kind}, which has no {method}")


def _not_a_model(assignment: Assignment, found: str) -> Refusal:
    return Refusal(
        Status.FAILED,
        f"{assignment.job.entry.main}, in build: build() returned {found}. "
        "Return an unfitted model with fit(X, y) and predict_proba(X).",
    )


def fit_model(
    assignment: Assignment, params: Mapping[str, Any], X: pd.DataFrame, y: pd.Series[int]
) -> Any:
    model = build_model(assignment, params)
    assignment.stage("fit")
    # Copy-on-write makes these cheap, and keeps changes in place away from later fits.
    model.fit(X.copy(deep=False), y.copy(deep=False))
    # Some models, such as a StackingClassifier, have this method only once they are fitted.
    _require_method(assignment, model, "predict_proba")
    return model


def positive_probabilities(model: Any, X: pd.DataFrame) -> Predictions:
    rows = len(X)
    returned = model.predict_proba(X.copy(deep=False))
    try:
        with warnings.catch_warnings(action="error", category=np.exceptions.ComplexWarning):
            values = np.asarray(returned, dtype=np.float64)
    except TypeError, ValueError, np.exceptions.ComplexWarning:
        values = np.empty(())
    if values.ndim == 0:
        raise _invalid(f"returned {type(returned).__name__}, not a probability for each row")
    if values.ndim > 2 or (values.ndim == 2 and values.shape[1] not in (1, 2)):
        raise _invalid(f"returned the shape {values.shape}; expected ({rows},) or ({rows}, 2)")
    if values.ndim == 1 or values.shape[1] == 1:
        return _checked(values.reshape(-1), rows, "predict_proba")
    positive = _checked(values[:, _positive_column(model, returned)], rows, "predict_proba")
    sums = values.sum(axis=1)
    if (wrong := ~(np.abs(sums - 1) <= _ROW_SUM_TOLERANCE)).any():
        first = int(wrong.argmax())
        raise _invalid(
            f"returned {wrong.sum():,} of {rows:,} rows that do not sum to 1; "
            f"the first is row {first + 1}, which sums to {sums[first]:.6g}"
        )
    return positive


def _positive_column(model: Any, returned: Any) -> int:
    if isinstance(returned, pd.DataFrame) and returned.columns.equals(pd.Index([1, 0])):
        return 0
    if (classes := getattr(model, "classes_", None)) is None:
        return 1
    listed = np.asarray(classes).tolist()
    if listed in ([0, 1], ["0", "1"], [-1, 1]):
        return 1
    if listed in ([1, 0], ["1", "0"], [1, -1]):
        return 0
    raise _invalid(f"has the columns classes_ = {listed!r:.80}; expected 0 and 1, as in y")


def _checked(values: Predictions, rows: int, source: str) -> Predictions:
    if fault := probability_fault(values, rows):
        raise Refusal(Status.INVALID, f"{source}: {fault}")
    return values


def _invalid(fault: str) -> Refusal:
    return Refusal(Status.INVALID, f"predict_proba {fault}")
