"""Each entry is fitted with the shelf and without it, and must predict the very same."""

import sys
import textwrap
from types import ModuleType

import numpy as np
import pytest
from projects import synthetic_table

from harness.worker.tuning.fingerprint import TeamCode
from harness.worker.tuning.reuse import FoldRows, Shelf, Usage, fit_on_fold

TOP = """
import functools, threading
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression as Logistic
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import *
from sklearn.random_projection import GaussianRandomProjection

def numbers():
    return make_column_transformer((StandardScaler(), ["a", "b"]))

class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.fitted_ = True
        return self
    def transform(self, X):
        return X
"""

# Source, and how many leading steps the last of the fits with k = 1, 2, 1, 3 takes from the shelf.
ENTRIES = {
    "only the last step is searched": (
        "def build(k): return make_pipeline(numbers(), PolynomialFeatures(), Logistic(alpha=k))",
        2,
    ),
    "the second step is searched": (
        "def build(k): return make_pipeline(numbers(), PolynomialFeatures(k), Logistic())",
        1,
    ),
    "the output is sparse, and a step is skipped": (
        """
        def build(k):
            text = make_column_transformer((OneHotEncoder(), ["colour"]), sparse_threshold=1)
            return make_pipeline(text, "passthrough", Logistic(alpha=k))
        """,
        1,
    ),
    "a step is a global": (
        "PRE = numbers()\ndef build(k): return make_pipeline(PRE, Logistic(alpha=k))",
        1,
    ),
    "the team's own step is unchanged": (
        "def build(k): return make_pipeline(numbers(), Step(), Logistic(alpha=k))",
        2,
    ),
    "the step is generic, beside a lazy import": (
        """
        lazy import decimal
        class Generic[T](Step):
            def transform(self, X): return X if len(X) else decimal.Decimal()
        def build(k): return make_pipeline(numbers(), Generic(), Logistic(alpha=k))
        """,
        2,
    ),
    "a lambda closes over the parameter": (
        """
        def build(k):
            return make_pipeline(numbers(), FunctionTransformer(lambda X: X**k), Logistic())
        """,
        1,
    ),
    "a function reads the parameter from a global": (
        """
        def power(X): return inner(X)
        def inner(X): return X**K
        def build(k):
            global K
            K = k
            return make_pipeline(numbers(), FunctionTransformer(power), Logistic())
        """,
        1,
    ),
    "the parameter is a class attribute": (
        """
        class Power(Step):
            def transform(self, X): return X**self.k
        def build(k):
            Power.k = k
            return make_pipeline(numbers(), Power(), Logistic())
        """,
        1,
    ),
    "the parameter is hidden from get_params": (
        """
        def build(k):
            class Power(Step):
                def transform(self, X): return X**k
            return make_pipeline(numbers(), Power(), Logistic())
        """,
        1,
    ),
    "later steps change their input in place": (
        """
        class Spoiling(Logistic):
            def fit(self, X, y):
                X *= 3
                return super().fit(X, y)
            def predict_proba(self, X):
                X += 1
                return super().predict_proba(X)
        def build(k):
            return make_pipeline(numbers(), Binarizer(threshold=k / 9, copy=False), Spoiling())
        """,
        1,
    ),
    "both steps draw from the global generator": (
        """
        def build(k):
            trees = ExtraTreesClassifier(2, max_depth=k)
            return make_pipeline(numbers(), GaussianRandomProjection(2), trees)
        """,
        2,
    ),
    "two steps share a generator": (
        """
        def build(k):
            shared = np.random.RandomState(0)
            trees = ExtraTreesClassifier(2, max_depth=k, random_state=shared)
            return make_pipeline(numbers(), GaussianRandomProjection(2, random_state=shared), trees)
        """,
        1,
    ),
    "transform draws random numbers": (
        """
        class Noise(Step):
            def transform(self, X): return X + np.random.normal(size=X.shape)
        def build(k): return make_pipeline(numbers(), Noise(), ExtraTreesClassifier(k))
        """,
        1,
    ),
    "a step leaves a note for the last one": (
        """
        NOTES = {}
        class Noting(Step):
            def fit(self, X, y):
                NOTES["rows"] = len(X)
                return super().fit(X, y)
        class Reading(Logistic):
            def fit(self, X, y): return super().fit(X / NOTES.get("rows", 1), y)
        def build(k): return make_pipeline(numbers(), Noting(), Reading(alpha=k))
        """,
        1,
    ),
    "a step changes the labels in place": (
        """
        class Relabel(Step):
            def fit(self, X, y):
                y.iloc[:20] = 1
                return super().fit(X, y)
        def build(k): return make_pipeline(numbers(), Relabel(), Logistic(alpha=k))
        """,
        1,
    ),
    "a step cannot be pickled": (
        """
        def build(k):
            step = Step()
            step.lock = threading.Lock()
            return make_pipeline(numbers(), step, Logistic(alpha=k))
        """,
        0,
    ),
    "the pipeline has a fit of its own": (
        """
        class Halved(Pipeline):
            def fit(self, X, y): return super().fit(X[::2], y[::2])
        def build(k): return Halved([("numbers", numbers()), ("model", Logistic(alpha=k))])
        """,
        0,
    ),
}

TABLE = synthetic_table(160, seed=0)
X, Y = TABLE[["a", "b", "colour"]], (TABLE["y"] == "Yes").astype(int)


def fresh_start(source, monkeypatch):
    """What a fork would see: the module as imported, and the seed."""
    module = ModuleType("team_model")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(TOP + textwrap.dedent(source), vars(module))
    np.random.seed(0)
    return module


def with_shelf(module, k, shelf, folder):
    rows, usage = FoldRows(0, X[:100].copy, X[100:].copy, Y[:100].copy()), Usage()
    model, held_out = fit_on_fold(module.build(k), rows, shelf, TeamCode(module, folder), usage)
    shelf.update(usage)
    steps_taken = len(usage.taken) // 32 - 1 if usage.taken else 0
    return model.predict_proba(held_out), steps_taken


@pytest.mark.parametrize("case", ENTRIES)
def test_reuse_changes_no_prediction(case, monkeypatch, tmp_path):
    (source, reusable), shelf = ENTRIES[case], Shelf(2**24, folds=1)
    for k in (1, 2, 1, 3):
        plain = fresh_start(source, monkeypatch).build(k).fit(X[:100].copy(), Y[:100].copy())
        expected = plain.predict_proba(X[100:].copy())
        predicted, taken = with_shelf(fresh_start(source, monkeypatch), k, shelf, tmp_path)
        assert np.array_equal(predicted, expected)
    assert taken == reusable


def test_the_shelf_keeps_within_its_room(monkeypatch, tmp_path):
    source, _ = ENTRIES["the second step is searched"]
    shelf = Shelf(12_000, folds=1)
    for k in (1, 2, 6, 1):
        with_shelf(fresh_start(source, monkeypatch), k, shelf, tmp_path)
        kept = [len(of.fitted_rows) + len(of.held_out_rows) for of in shelf.outputs.values()]
        assert 0 < sum(kept) <= 12_000
