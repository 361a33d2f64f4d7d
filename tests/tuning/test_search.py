"""Searches in a real sandbox."""

from dataclasses import replace

import numpy as np
import pytest
from projects import LOGISTIC, make_project
from sklearn.model_selection import cross_val_score

from harness.competition.config import read_competition
from harness.competition.folds import make_folds
from harness.competition.loading import load_data
from harness.errors import InputError
from harness.pipeline.fitting import run_entry
from harness.pipeline.opening import open_sandbox
from harness.pipeline.tuning import conclude, run_search
from harness.records import Entry, Status
from harness.worker.tuning.trial import best_of

SPACE = """
def search_space(trial):
    return {"alpha": trial.suggest_float("alpha", 0.1, 1e4, log=True)}
"""
TUNABLE = LOGISTIC.replace("alpha=1.0", "alpha=1000") + SPACE

# The slope that made the synthetic labels is 1.5.
SLOPE = """
import ctypes, os, time
import numpy as np
{top}
class Model:
    def __init__(self, slope, kind): self.slope, self.kind = slope, kind
    def fit(self, X, y):
        {fit}
    def predict_proba(self, X):
        return 1 / (1 + np.exp(0.7 + 0.7 * X["b"] - self.slope * X["a"]))
def build(slope={default}, kind="plain"):
    return Model(slope, kind)
def search_space(trial):
    {space}
"""


def slope(fit="pass", default=0.0, top="", kinds=("plain",), space=None):
    space = space or (
        'return {"slope": trial.suggest_float("slope", -3, 3), '
        f'"kind": trial.suggest_categorical("kind", {kinds})}}'
    )
    return SLOPE.format(fit=fit, default=default, top=top, space=space)


class Bench:
    def __init__(self, competition, data, runner):
        self.competition, self.data, self.runner = competition, data, runner

    def _set_up(self, source, sections):
        rules = self.competition.rules
        changed = {k: getattr(rules, k).model_copy(update=v) for k, v in sections.items()}
        competition = replace(self.competition, rules=rules.model_copy(update=changed))
        return competition, Entry("ada", "ada.py", main="ada.py", files={"ada.py": source.encode()})

    def search(self, source, trials, *, cores=1, earlier=(), **sections):
        competition, entry = self._set_up(source, sections)
        return run_search(
            competition, self.data.split, entry, self.runner, trials, cores=cores, earlier=earlier
        )

    def run(self, source, trials, **sections):
        competition, entry = self._set_up(source, sections)
        return run_entry(competition, self.data, entry, self.runner, trials=trials, use_cache=False)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    competition = read_competition(make_project(tmp_path_factory.mktemp("search")).folder)
    preload = ["harness.worker.tune"]
    with open_sandbox(competition, jobs=1, isolation="preferred", preload=preload) as runner:
        data = load_data(competition)
        runner.hand(data.split)
        yield Bench(competition, data, runner)


@pytest.mark.parametrize(
    ("rank_by", "scoring", "offset"),
    [
        ("log_loss", "neg_log_loss", 0),
        ("brier", "neg_brier_score", 0),
        ("error", "accuracy", 1),
        ("balanced_error", "balanced_accuracy", 1),
        ("auc", "roc_auc", 1),
    ],
)
def test_every_score_is_raced_and_agrees_with_cross_val_score(bench, rank_by, scoring, offset):
    source = TUNABLE.replace('"b"]', '"b"][: 1 + (alpha < 50)]')
    _, ended = bench.search(source, 8, scoring={"rank_by": rank_by})
    module, split, best = {}, bench.data.split, best_of(ended)
    exec(source, module)
    model, folds = module["build"](**best.arguments), make_folds(split, 5, 0)
    scores = cross_val_score(model, split.X_train, split.y_train, cv=folds, scoring=scoring)
    assert best.loss == pytest.approx(offset - scores.mean(), abs=1e-12)
    assert best.loss < ended[0].loss
    stopped = [trial for trial in ended if trial.state == "stopped"]
    assert stopped and all(trial.folds < 5 and trial.loss > best.loss for trial in stopped)


def test_cores_and_resuming_change_no_trial_even_of_an_entry_with_state(bench):
    source = slope(
        top="noise, fits = np.random.default_rng(0), []",
        fit="fits.append(1); self.slope += noise.normal() + len(fits) + np.random.rand()",
        kinds=("plain", "other"),
    )
    _, alone = bench.search(source, 13, tuning={"folds": 2})
    assert len(alone) == 14
    for cores, done in ((3, 0), (2, 12)):
        again = bench.search(source, 13, cores=cores, earlier=alone[:done], tuning={"folds": 2})
        assert again[1] == alone


def test_the_defaults_win_where_no_trial_is_better(bench):
    space = 'return {"slope": trial.suggest_int("slope", -3, -1)}'
    run = bench.run(slope(default=1.5, space=space), 8)
    assert (run.status, run.params, run.message) == (Status.OK, {}, "")


def test_a_conditional_space_of_tuples_and_estimators_reaches_the_final_fit(bench):
    source = """
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

def build(columns, model):
    assert isinstance(columns, tuple)
    return make_pipeline(make_column_transformer(("passthrough", list(columns))), model)

def search_space(trial):
    model = trial.suggest_categorical("model", [DummyClassifier(), LogisticRegression()])
    if isinstance(model, LogisticRegression):
        model.alpha = trial.suggest_categorical("alpha", [0.5])
    return {"columns": trial.suggest_categorical("columns", [("b",), ("a", "b")]), "model": model}
"""
    run = bench.run(source, 14)
    assert run.params == {"columns": ["a", "b"], "model": "LogisticRegression(alpha=0.5)"}
    expected = bench.run(LOGISTIC.replace("1.0", "0.5"), 0)
    assert np.array_equal(run.predictions["test"], expected.predictions["test"])
    line = best_of(bench.search(source, 14)[1]).line
    assert line == "build(columns=('a', 'b'), model=LogisticRegression(alpha=0.5))"


@pytest.mark.parametrize(
    ("fault", "limits", "words"),
    [
        ("1 / 0", {}, "ada.py, line 8, in fit: ZeroDivisionError"),
        ("self.slope = np.nan", {}, "predict_proba"),
        ("os._exit(0)", {}, "made Python exit"),
        ("os.abort()", {}, "crashed Python"),
        ("time.sleep(600)", {"seconds": 1.5}, "the time limit of 1.5 seconds"),
        ("[np.ones(2**21) for _ in range(200) if not time.sleep(0.01)]", {"memory_mb": 400}, "400"),
    ],
)
def test_a_trial_that_goes_wrong_fails_alone(bench, fault, limits, words):
    space = 'return {"slope": trial.suggest_float("slope", 1, 2), "kind": trial.number}'
    source = slope(fit=f"if self.kind == 1: {fault}", space=space)
    run, ended = bench.search(source, 3, limits=limits)
    assert [trial.state == "failed" for trial in ended] == [False, False, True, False]
    assert words in ended[2].message
    assert conclude(run, ended).params["kind"] in (0, 2)


def test_a_fit_that_has_no_room_beside_the_shelf_is_done_without_it(bench):
    source = """
import resource
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

SPARE = (700 - 50) * 2**20 - resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

class Hungry(DummyClassifier):
    def fit(self, X, y):
        np.ones((SPARE - X.nbytes) // 8)
        return super().fit(X, y)

def build():
    return make_pipeline(FunctionTransformer(lambda X: np.ones((len(X), 15_000))), Hungry())

def search_space(trial):
    return {}
"""
    _, ended = bench.search(source, 1, limits={"memory_mb": 700}, tuning={"folds": 2})
    assert [trial.state for trial in ended] == ["complete", "complete"]


def test_a_search_that_runs_out_of_time_keeps_its_best(bench):
    space = 'return {"slope": trial.suggest_float("slope", 1, 2), "kind": trial.number}'
    source = slope(fit="time.sleep(600 * (self.kind == 2))", space=space)
    run = bench.run(source, 9, tuning={"seconds": 4})
    assert (run.status, run.cut_short, run.circumstantial) == (Status.OK, True, False)
    assert run.params["kind"] in (0, 1)


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ("return {'typo': 1}", "unexpected keyword argument 'typo'"),
        ("trial.suggest_int('k', 1, 9)", "search_space returned None"),
        ("return {'slope': trial.suggest_float('slope', 2, 1)}", "line 14, in search_space"),
    ],
)
def test_where_every_trial_fails_the_defaults_are_scored_and_the_team_sees_why(bench, space, words):
    run = bench.run(slope(space=space), 5)
    assert (run.status, run.params) == (Status.OK, {})
    assert "Every trial failed" in run.message and words in run.message


def test_without_defaults_to_fall_back_on_the_entry_fails_with_the_trials_reason(bench):
    run = bench.run(slope(fit="1 / 0").replace("slope=0.0", "slope"), 3)
    assert run.status is Status.FAILED and "ZeroDivisionError" in run.message


def test_a_system_without_forks_finds_the_same_trials(bench):
    elsewhere = "from harness.worker.tuning import fitter\nfitter.Forks = fitter.NoForks\n"
    assert bench.search(elsewhere + TUNABLE, 6, cores=2)[1] == bench.search(TUNABLE, 6)[1]


def test_too_many_folds_are_no_teams_fault(bench):
    with pytest.raises(InputError, match="300 folds need"):
        bench.run(TUNABLE, 3, tuning={"folds": 300})
