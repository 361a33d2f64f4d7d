"""Logistic regression as a statistics course teaches it."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from harness.metrics import Floats
from harness.models import columns, frames
from harness.models.estimation import estimate
from harness.models.formula.design import Design
from harness.models.formula.syntax import parse
from harness.models.labels import encode_labels
from harness.models.matrices import Matrix
from harness.models.newton import null_log_likelihood, probabilities
from harness.models.preprocessor import Preprocessor
from harness.models.summary import INTERCEPT, Summary, summarise


class FitWarning(UserWarning):
    """The model was fitted, but not quite as it was asked for."""


class Logit(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Unpenalised maximum likelihood, on an R-style formula or on all columns.

    `Logit("No.show ~ Age + Gender")` follows R's glm, and the part up to `~` is optional.
    Like glm, it leaves training rows with a missing value out, unless `fill_missing`.
    `Logit()` takes the columns of `Preprocessor(scale=False)`. See `summary()` once fitted.
    """

    def __init__(self, formula: str | None = None, fill_missing: bool = False) -> None:
        self.formula = formula
        self.fill_missing = fill_missing

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` may be left out where the formula names the target and `X` holds it."""
        frame = frames.as_frame(self, X, fitting=True)
        self.design_: Design | Preprocessor
        if self.formula is None:
            self.classes_, labels = encode_labels(y, len(frame))
            self.design_ = Preprocessor(scale=False).fit(frame)
            intercept, notes = True, []
        else:
            response, right_side = parse(self.formula)
            frame, y = _take_response(frame, response, y)
            self.classes_, labels = encode_labels(y, len(frame))
            self.design_ = Design(right_side, fill_missing=self.fill_missing)
            complete, notes = self.design_.learn(frame, labels)
            if not complete.all():
                frame, labels = frame[complete], labels[complete]
            intercept = self.design_.intercept

        self.coefficient_names_ = self.design_.names_
        names = [INTERCEPT] * intercept + self.coefficient_names_
        found = estimate(self.design_.to_matrix(frame), labels, names, intercept=intercept)
        values = np.zeros(len(names))
        values[found.kept] = found.values
        self.intercept_ = values[:1] if intercept else np.zeros(1)
        self.coef_ = values[None, int(intercept) :]
        self.summary_ = summarise(
            [names[at] for at in found.kept],
            found.values.tolist(),
            found.standard_errors.tolist(),
            rows=len(labels),
            log_likelihood=found.log_likelihood,
            null_log_likelihood=null_log_likelihood(labels),
            notes=[*notes, *found.warnings],
        )
        for note in self.summary_.notes:
            warnings.warn(note, FitWarning, stacklevel=2)
        return self

    def summary(self) -> Summary:
        check_is_fitted(self)
        return self.summary_

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class."""
        check_is_fitted(self)
        matrix: Matrix = self.design_.to_matrix(frames.as_frame(self, X, fitting=False))
        return np.asarray(matrix @ self.coef_[0] + self.intercept_[0])

    def predict_proba(self, X: Any) -> Floats:
        log_odds = self.decision_function(X)
        return np.column_stack([probabilities(-log_odds), probabilities(log_odds)])

    def predict(self, X: Any) -> NDArray[Any]:
        second = self.decision_function(X) > 0
        return np.asarray(self.classes_[second.astype(np.intp)])

    def __sklearn_tags__(self) -> Any:
        tags = frames.accept_any_table(super().__sklearn_tags__())
        tags.classifier_tags.multi_class = False
        return tags


def _take_response(frame: pd.DataFrame, response: str, y: Any) -> tuple[pd.DataFrame, Any]:
    """The table without its target, and the target."""
    if not response:
        return frame, y
    if y is None:
        name = columns.require_name(response, list(frame.columns))
        return frame.drop(columns=name), frame[name]
    if (held := columns.find_name(response, list(frame.columns))) is None:
        return frame, y
    if not np.array_equal(pd.factorize(frame[held])[0], pd.factorize(np.ravel(y))[0]):
        raise ValueError(
            f'The formula has "{response}" before ~, but that column is not the target. '
            "Name the target there, or leave out the part up to ~."
        )
    return frame.drop(columns=held), y
