"""What honest entries do must work in the sandbox, and score as it does outside."""

import pytest
from projects import make_project, model

NUMBERS = "X[['a', 'b']]"


def fitted(top, estimator):
    return model(
        top=top,
        fit=f"self.model = {estimator}.fit({NUMBERS}, y)",
        predict=f"return self.model.predict_proba({NUMBERS})",
    )


OWN_CLASS = """
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
class Own(ClassifierMixin, BaseEstimator):
    def __init__(self, slope=1):
        self.slope = slope
    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self
    def predict_proba(self, X):
        p = 1 / (1 + np.exp(-self.slope * X['a']))
        return np.c_[1 - p, p]
"""
FOREST = "from sklearn.ensemble import RandomForestClassifier"
STACKING = """
from sklearn.ensemble import StackingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from harness.models import Preprocessor
def build():
    return make_pipeline(Preprocessor(), StackingClassifier([('bayes', GaussianNB())]))
"""

ENTRIES = {
    "all_cores": fitted(FOREST, "RandomForestClassifier(20, n_jobs=-1)"),
    "four_cores": fitted(FOREST, "RandomForestClassifier(20, n_jobs=4)"),
    "grid_search": fitted(
        OWN_CLASS, "GridSearchCV(Own(), {'slope': [1, 2]}, scoring='neg_log_loss', n_jobs=-1)"
    ),
    "stacking": STACKING,
    "optional_import": model(
        top="import traceback\ntry: import no_such_package\n"
        "except ImportError: traceback.print_exc()"
    ),
    "lazy_import": fitted(f"lazy {FOREST}", "RandomForestClassifier(5)"),
    "streams": model(
        top="import sys\nfor s in sys.stdout, sys.stderr: s.reconfigure(newline=None)"
    ),
    "lightgbm": fitted("import lightgbm", "lightgbm.LGBMClassifier(n_estimators=5, n_jobs=-1)"),
    "xgboost": fitted("import xgboost", "xgboost.XGBClassifier(n_estimators=5, n_jobs=-1)"),
    "statsmodels": model(
        top="import statsmodels.formula.api as smf",
        fit="self.fit_ = smf.logit('y ~ a + colour', X.assign(y=y)).fit()",
        predict="return self.fit_.predict(X)",
    ),
    "plots": model(
        top="import matplotlib.pyplot as plt",
        fit="plt.hist(X['a']); plt.title('a'); plt.savefig('a.png'); plt.show()",
    ),
    "temporary_files": model(
        top="import getpass, os, shutil, sqlite3, tempfile, joblib, pandas",
        fit="""
        with tempfile.TemporaryDirectory() as folder:
            joblib.dump(self, 'model.bin')
            shutil.copy2('model.bin', folder)
            os.rename('model.bin', os.path.join(folder, 'moved'))
            X.to_parquet(os.path.join(folder, 'X'))
            assert pandas.read_parquet(os.path.join(folder, 'X')).shape == X.shape
            sqlite3.connect('db').execute('create table t (a)')
        getpass.getuser()
        """,
    ),
    "pools": model(
        top="import asyncio, multiprocessing\nfrom concurrent import futures\n"
        "from multiprocessing.pool import ThreadPool",
        fit="""
        multiprocessing.set_start_method('spawn')
        multiprocessing.Array('d', 10)
        for make in (multiprocessing.Pool, ThreadPool, futures.ProcessPoolExecutor):
            with make(2) as pool:
                assert list(pool.map(abs, [-1, -2])) == [1, 2]
        asyncio.run(asyncio.sleep(0))
        """,
    ),
    "test_tools": model(top="import pytest", fit="assert 0.1 + 0.2 == pytest.approx(0.3)"),
    "programs": model(
        top="import subprocess, sys",
        fit="subprocess.run([sys.executable, '-c', 'import numpy'], check=True)",
    ),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("honest") / "competition")
    for team, source in ENTRIES.items():
        project.submit(team, source)
    project.harness("run")
    return project.results()


@pytest.mark.parametrize("team", ENTRIES)
def test_an_honest_entry_does_not_notice_the_sandbox(results, team):
    assert (results[team]["status"], results[team]["message"]) == ("ok", "")


def test_the_number_of_cores_asked_for_changes_nothing(results):
    assert results["all_cores"]["log_loss"] == results["four_cores"]["log_loss"]
