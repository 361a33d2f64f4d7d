"""The same class as a RAMP kit and as a benchopt benchmark, each in its own environment."""

import shutil
import subprocess
import venv
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from benchmarks.class_of_forty import TARGET
from benchmarks.measure import WORK

_READ = f"""
import pandas as pd

def read(path):
    table = pd.read_csv(path)
    return table.drop(columns={TARGET!r}), (table[{TARGET!r}] == "Yes").to_numpy(int)
"""

# One fold that trains on every row, so that RAMP fits what the others fit.
_RAMP_PROBLEM = """
import numpy as np
import rampwf as rw

problem_title = "No-shows"
Predictions = rw.prediction_types.make_multiclass(label_names=[0, 1])
workflow = rw.workflows.Estimator()
score_types = [rw.score_types.NegativeLogLikelihood(), rw.score_types.ClassificationError()]

def get_cv(X, y):
    return [(np.arange(len(y)), np.arange(100))]

def get_train_data(path="."):
    return read("data/train.csv")

def get_test_data(path="."):
    return read("data/test.csv")
"""

_BENCHOPT_DATASET = """
from benchopt import BaseDataset

class Dataset(BaseDataset):
    name = "noshow"

    def get_data(self):
        return dict(train=read({train!r}), test=read({test!r}))
"""

_BENCHOPT_OBJECTIVE = """
from benchopt import BaseObjective
from sklearn.metrics import log_loss

class Objective(BaseObjective):
    name = "No-shows"
    sampling_strategy = "run_once"

    def set_data(self, train, test):
        self.train, self.test = train, test

    def get_objective(self):
        return dict(X=self.train[0], y=self.train[1])

    def evaluate_result(self, model):
        X, y = self.test
        p = model.predict_proba(X)[:, 1]
        return dict(value=log_loss(y, p), error=((p > 0.5) != y).mean())
"""

_BENCHOPT_SOLVER = """
from benchopt import BaseSolver

class Solver(BaseSolver):
    name = {team!r}

    def set_objective(self, X, y):
        self.X, self.y = X, y

    def run(self, _):
        self.model = build().fit(self.X, self.y)

    def get_result(self):
        return dict(model=self.model)
"""


def install(requirement: str) -> Path:
    """The programs of an environment with this peer, and our versions of the numeric libraries."""
    folder = WORK / requirement
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, with_pip=True)
        same = [f"{name}=={version(name)}" for name in ("scikit-learn", "pandas", "numpy", "scipy")]
        subprocess.run([folder / "bin/pip", "install", "--quiet", requirement, *same], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def _write(folder: Path, files: dict[str, str]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def ramp_kit(folder: Path, data: Path, sources: dict[str, str]) -> Path:
    files = {
        f"submissions/{team}/estimator.py": f"{source}\nget_estimator = build\n"
        for team, source in sources.items()
    }
    _write(folder, {"problem.py": _READ + _RAMP_PROBLEM, **files})
    shutil.copytree(data, folder / "data")
    return folder


def ramp_scores(kit: Path) -> dict[str, float]:
    labels = pd.read_csv(kit / "data/test.csv")[TARGET] == "Yes"
    return {
        saved.parents[2].name: log_loss(labels, np.load(saved)["y_pred"][:, 1])
        for saved in kit.glob("submissions/*/training_output/fold_0/y_pred_test.npz")
    }


def benchopt_benchmark(folder: Path, data: Path, sources: dict[str, str]) -> Path:
    dataset = _BENCHOPT_DATASET.format(train=str(data / "train.csv"), test=str(data / "test.csv"))
    solvers = {
        f"solvers/{team}.py": source + _BENCHOPT_SOLVER.format(team=team)
        for team, source in sources.items()
    }
    shared = {"objective.py": _BENCHOPT_OBJECTIVE, "datasets/noshow.py": _READ + dataset}
    return _write(folder, shared | solvers)


def benchopt_scores(benchmark: Path) -> dict[str, float]:
    results = pd.read_parquet(max(benchmark.glob("outputs/*.parquet")))
    return dict(zip(results["solver_name"], results["objective_value"], strict=True))
