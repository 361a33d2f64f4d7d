import json
import re
import sys

import pytest
import sklearn

from harness.worker.assignment import Refusal
from harness.worker.notebook.load import load_notebook

EXPLORE = "import not_installed\nX = not_installed.read_csv('train.csv')\nX.plot()"


def load(tmp_path, *sources, **metadata):
    cells = [{"cell_type": "markdown", "source": "# Our model"}]
    cells += [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    path = tmp_path / "model.ipynb"
    path.write_text(json.dumps({"nbformat": 4, "metadata": metadata, "cells": cells}))
    return load_notebook(path)


@pytest.mark.parametrize(
    "cells",
    [
        [EXPLORE, "def size(X): return len(X)", "def build(): return size('abc')"],
        ["import not_installed, math", "def build(): return math.floor(3.5)"],
        ["%matplotlib inline\n!pip install \\\n  x\nn = 3\nn?", "def build(): return n"],
        ["pip install x", "files = !ls\n%time n = 3", "%%time\ndef build(): return n"],
        ["%%bash\nn=4", "n = (7\n% 4)", "%%html\nn = 5", "def build(): return n"],
        ["def build(): return 1", "def build(): return n", "n = 1 / 0", "n = 3"],
        ["n = 1", "m = n + 2", "n = 1 / 0", "def build(): return m"],
        ["c = [1]", "c.append(2)\nc += [3]\nc.count(df)", "def build(): return len(c)"],
        ["c = {}", "for k in 'abc':\n  c[k] = 1", "def build(): return len(c)"],
        ["c = []\ndef add(x): c.append(x)", "add(3)", "def build(): return c[0]"],
        ["def set_n():\n  global n\n  n = 3", "n = 1\nset_n()", "def build(): return n"],
        ["n = 1\ndef f(): return n", "m = f()", "n = 2", "def build(): return m + f()"],
        ["n = 3\nclass A:\n  n = n", "del n", "def build(): return A.n"],
        ["this is not Python", "from math import *", "def build(): return floor(3.5)"],
        ["from not_installed import *", "def build(): return len('abc')"],
        ["from __future__ import annotations", "def build(n: Later = 3): return n"],
        [
            "from dataclasses import *",
            "@dataclass\nclass A:\n  n: int = 3",
            "build = lambda: A().n",
        ],
        ["n = 1\nm = n", "n = 2", "class A[T]:\n  k = n", "n = 9", "build = lambda: A.k + m"],
        ["lazy import not_installed, math", "def build(): return 3 if math.pi else not_installed"],
        [
            "from dataclasses import dataclass\nfrom typing import ClassVar",
            "@dataclass\nclass A:\n  c: ClassVar[list] = [3]",
            "def build(): return A.c[0]",
        ],
        ["n = 3", "# harness: skip\nn = 4", "def build(): return n"],
        ["c = []\nsame = c", "same.append(3)\nsame = 1 / 0", "def build(): return c[0]"],
        ["def add(to): to.append(3)", "c = []\nadd(c)\nplot(c)", "def build(): return c[0]"],
        [
            "class A:\n  def choose(self, n): self.n = n\n  def fit(self, X): self.n = len(X)",
            "a = A()\na.choose(3)\na.fit(df)\nother.choose(df)",
            "def build(): return a.n",
        ],
        ["c = []", "# harness: run\nlist.append(c, 3)", "def build(): return c[0]"],
        ["n = 1\ndef build(): return n", "if __name__ == '__main__':\n  n = 3\n  df.plot()"],
        ["import random\nrandom.seed(3)", "def build(): return int(random.random() * 13)"],
        ["import os.path\nimport os.path as p", "def build(): return len(os.path.join('a', 'b'))"],
    ],
)
def test_what_build_needs_runs_and_nothing_else(tmp_path, cells):
    assert load(tmp_path, *cells).build() == 3


START = """\
%matplotlib inline
import json, pickle, random, time, joblib, sklearn
import numpy as np
import pandas as pd, matplotlib.pyplot as plt, seaborn as sns
import plotly.graph_objects as go
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
import team_tools
from team_tools import configure
df = pd.read_csv("/content/drive/train.csv")
SEED = 42
COLUMNS = ["a", "b", "c", "d"]
X, y = df[COLUMNS], df.y
scaler = StandardScaler()
prepare = ColumnTransformer([("n", scaler, COLUMNS)], remainder="drop")
last = LogisticRegression(random_state=SEED, C=team_tools.SETTINGS["C"], tol=np.float64(0.1))
model = Pipeline([("prepare", prepare), ("last", last)])
def build():
    return model
"""
TEAM_TOOLS = """
SETTINGS = {"C": 1}
def configure(model, *_): return model.set_params(last__C=7)
def use(C): SETTINGS["C"] = C
def overview(table): import seaborn; seaborn.set_theme(); print(table.shape)
def set_up(): import sklearn; sklearn.set_config(transform_output="pandas")
def cv_auc(model, X, y): return model.fit(X, y).score(X, y)
def start(n): import numpy; numpy.random.seed(n)
def roll(): import numpy; return numpy.random.rand()
class Tuner:
    def apply(self, model): configure(model)
"""
EXPLORATION = """\
sns.set_theme(); plt.rcParams["figure.dpi"] = 90; pd.set_option("display.width", 90)
print(len(COLUMNS), df.shape); display(model)
df.drop(columns=COLUMNS[:1], inplace=True); df.hist(column=COLUMNS)
sns.pairplot(df, vars=COLUMNS)
fig, axes = plt.subplots(1, len(COLUMNS))
for ax, column in zip(axes, COLUMNS):
    ax.hist(df[column]); ax.set_title(column.upper()); df[column] = df[column].fillna(0)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=SEED)
X_train["e"] = np.log1p(X_train[COLUMNS[0]])
model.fit(X_train, y_train); model.score(X_test, y_test)
cross_val_score(build(), X, y, cv=5).mean()
np.exp(last.coef_); last.coef_.round(2); dict(zip(COLUMNS, last.coef_[0]))
weights = model[-1].coef_[0]; weights.sort()
names = model.named_steps["prepare"].get_feature_names_out()
table = pd.DataFrame(scaler.transform(X), columns=COLUMNS); table["y"] = y
figure = go.Figure(go.Bar(x=COLUMNS, y=weights)); figure.update_layout(title="Weights")
def try_out(name, estimator, results):
    started = time.time(); np.random.seed(SEED)
    estimator.fit(X_train, y_train)
    results[name] = estimator.predict_proba(X_test)[:, 1], time.time() - started
results, fitted = {}, []
for name, candidate in {"ours": model, "other": make_pipeline(scaler, last)}.items():
    try_out(name, candidate, results); fitted.append(candidate)
search = GridSearchCV(model, {"last__C": [1, 2]}); search.fit(X, y)
best = search.best_estimator_; best.set_params(last__C=search.best_params_["last__C"])
team_tools.plot_roc(model, X, y)
team_tools.overview(df); auc = team_tools.cv_auc(model, X, y)
pd.set_option("display.max_rows", len(df)); scaler.inverse_transform(X)
aucs = np.append([], auc)
compared = {"ours": model}; compared["tuned"] = search.best_estimator_
pairs = [("ours", model)]; pairs.append(("tuned", search.best_estimator_))
def rival(): return Pipeline([("prepare", prepare), ("last", LogisticRegression())])
second = rival(); second.set_params(**search.best_params_)
def objective(C):
    tried = make_pipeline(prepare, LogisticRegression())
    tried.set_params(logisticregression__C=C)
    return cross_val_score(tried, X, y).mean()
max([1, 2], key=objective)
for column in COLUMNS:
    column += "_log"; df[column] = 0
from yellowbrick.classifier import ROCAUC
curve = ROCAUC(model); curve.fit(X, y)
import logging, mlflow
logging.info("%s of %s", COLUMNS, df.shape); mlflow.log_params(COLUMNS)
joblib.dump(model, "/content/model.joblib")
with open("/content/model.pkl", "wb") as file:
    pickle.dump(model, file); json.dump(COLUMNS, file)
"""


@pytest.fixture
def team_tools(tmp_path, monkeypatch):
    (tmp_path / "team_tools.py").write_text(TEAM_TOOLS)
    monkeypatch.syspath_prepend(tmp_path)
    with sklearn.config_context():
        yield
    sys.modules.pop("team_tools", None)


def described(names):
    settings = names["team_tools"].SETTINGS, sklearn.get_config()
    return repr((names["build"]().get_params(), settings))


def after_run_all(change):
    """What the team saw, without the lines that need its data."""
    lines = [line for line in START.splitlines()[1:] if not re.search(r"df|plt|plotly", line)]
    names = {}
    with sklearn.config_context():
        exec("\n".join([*lines, change]), names)
        found = described(names)
    del sys.modules["team_tools"]
    return found


@pytest.mark.parametrize(
    "change",
    [
        "setattr(last, 'C', 5)",
        "[setattr(last, key, value) for key, value in {'C': 5}.items()]",
        "random.seed(1)\nrandom.shuffle(COLUMNS)",
        "rng = np.random.default_rng(0)\nrng.shuffle(COLUMNS)",
        "import bisect\nbisect.insort(COLUMNS, 'bb')",
        "list.reverse(COLUMNS)",
        "dropped = COLUMNS.pop()",
        "try:\n  sklearn.set_config(transform_output='pandas')\nexcept TypeError:\n  pass",
        "configure(model)",
        "tuned = team_tools.configure(model)",
        "tuner = team_tools.Tuner()\ntuner.apply(model)",
        "team_tools.use(9)",
        "team_tools.set_up()",
        "def outer(name, m): inner(m)\ndef inner(m): m[-1].C = 2\nouter('x', m=model)",
        "class A:\n  def a(self, m): self.b(m)\n  def b(self, m): m.C = 2\nA().a(last)",
        "scaler.with_mean = False",
        "step = model.named_steps['last']\nstep.C = 4",
        "for name, step in model.steps[1:]:\n  step.C = 4",
        "for name, one in {'ours': last}.items():\n  one.set_params(C=4)",
        "other = make_pipeline(scaler)\nother.set_params(standardscaler__with_std=False)",
        "other = Pipeline([('p', prepare)])\nother.set_params(**{'p__n__with_std': False})",
        "def wrap(p): return Pipeline([('p', p)])\nwrap(last).set_params(p__C=4)",
        "both = [scaler, last]\nboth[1].C = 4",
        "one = [1]\none = last\none.set_params(C=4)",
        "ours = build()\nours.set_params(last__C=4)",
        "vars(last).update(C=4)",
        "globals()['model'] = last",
        "def tweak(C): last.C = C\nlist(map(tweak, [4]))",
    ],
)
def test_the_model_is_the_one_that_run_all_gives(tmp_path, team_tools, change):
    expected = after_run_all(change)
    assert expected != after_run_all("")
    loaded = vars(load(tmp_path, START, EXPLORATION, change))
    assert described(loaded) == expected
    assert not loaded.keys() & {"df", "plt", "sns", "go", "results", "search"}


@pytest.mark.parametrize(
    "change",
    [
        "configure(model, X)",
        "setattr(last, 'C', len(df))",
        "last.set_params(**search.best_params_)",
    ],
)
def test_a_change_that_needs_the_data_is_named_and_can_be_skipped(tmp_path, team_tools, change):
    with pytest.raises(OSError, match="may be changed by cell 4, line 1, which uses"):
        load(tmp_path, START, EXPLORATION, change)
    assert load(tmp_path, START, f"# harness: skip\n{change}").build()[-1].C == 1


PICK = "last.C = np.random.rand()"


@pytest.mark.parametrize(
    "change",
    [
        f"np.random.seed(1)\nnoise = np.random.normal(size=3)\n{PICK}",
        f"np.random.seed(1)\nshown = sklearn.utils.resample(COLUMNS)\n{PICK}",
        f"def roll(): return np.random.rand()\nnp.random.seed(1)\nprint(roll())\n{PICK}",
        f"team_tools.start(1)\nrolled = team_tools.roll()\n{PICK}",
        "from random import seed, uniform as u\nseed(1)\nprint(u(0, 1))\nlast.C = u(0, 1)",
        "rng = np.random.default_rng(1)\nnoise = rng.normal(size=3)\nlast.C = rng.random()",
        "def roll(r): return r.random()\nr = random.Random(1)\na = roll(r)\nlast.C = roll(r)",
    ],
)
def test_a_seeded_draw_gets_the_numbers_that_run_all_gives(tmp_path, team_tools, change):
    expected = after_run_all(change)
    assert described(vars(load(tmp_path, START, EXPLORATION, change))) == expected


@pytest.mark.parametrize(
    "draw", ["df.sample(5)", "np.random.permutation(len(df))", "model.fit(X, y)"]
)
def test_a_draw_after_one_that_needs_the_data_is_named(tmp_path, team_tools, draw):
    with pytest.raises(OSError, match=r"after cell 3, line 2, which uses .* Set the seed again"):
        load(tmp_path, START, f"np.random.seed(1)\n{draw}", PICK)
    assert load(tmp_path, START, draw, PICK).build()[-1].C < 1


@pytest.mark.parametrize(
    "cell",
    [
        f"np.random.seed(1)\ndf.sample(5, random_state=0)\nrandom.choice(df.a)\n{PICK}",
        "np.random.seed(1)\ndf.sample(5)\ndef build():\n  np.random.rand()\n  return model",
        "rng = np.random.RandomState(1)\nrows = df.sample(5, random_state=rng)\n"
        "model = make_pipeline(LogisticRegression(random_state=rng))",
    ],
)
def test_draws_that_do_not_shape_the_model_are_skipped(tmp_path, team_tools, cell):
    assert "df" not in vars(load(tmp_path, START, cell))


def test_a_variable_that_only_a_helper_reads_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_DEPTH", "1")
    (tmp_path / "depths.py").write_text("import os\ndef depth(): return os.environ['TEAM_DEPTH']")
    monkeypatch.syspath_prepend(tmp_path)
    settings = "import os\nN = 3\nos.environ['TEAM_DEPTH'] = str(N)\nos.environ['KEY'] = input()"
    assert load(tmp_path, settings, "from depths import depth as build").build() == "3"


def test_a_step_that_only_the_notebook_fits_is_not_used_unfitted(tmp_path):
    own = "class A:\n  n = 1\n  def fit(self, X): self.n = len(X)\n  def transform(s): return s.n"
    build = "def build(): return a.transform()"
    assert load(tmp_path, own, "a = A()\na.fit('abc')", build).build() == 3
    with pytest.raises(OSError, match=r"build uses `a\.fit`"):
        load(tmp_path, own, "a = A()\na.fit(open('absent.csv'))", build)


@pytest.mark.parametrize("made", ["model", "make_pipeline(prepare, last)"])
def test_a_model_that_is_named_and_fitted_in_one_line_needs_no_data(tmp_path, team_tools, made):
    fitted = f"model = {made}.fit(X, y)"
    assert load(tmp_path, START, fitted).build()[-1].random_state == 42
    with pytest.raises(OSError, match=r"uses `model\.fit`"):
        load(tmp_path, START, fitted, "def build(): return model.classes_")


def test_a_broken_last_version_of_build_is_not_passed_over(tmp_path):
    with pytest.raises(SyntaxError) as caught:
        load(tmp_path, "def build(): return 1", "\ndef build() return 2")
    assert (caught.value.filename, caught.value.lineno) == ("model.ipynb, cell 3", 2)


def test_a_model_that_needs_the_notebooks_data_is_told_through_which_names(tmp_path):
    cells = "df = open('absent.csv')", "X = df\nnames = list(X)", "def build(): return names"
    with pytest.raises(OSError, match="build uses `names`, which uses `X`, which uses `df`"):
        load(tmp_path, *cells)


def test_a_file_that_is_no_python_notebook_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"hand in a \.R file"):
        load(tmp_path, "x <- 1", kernelspec={"language": "R"})
    (tmp_path / "model.ipynb").write_text("<html>")
    with pytest.raises(Refusal, match="not a Jupyter notebook"):
        load_notebook(tmp_path / "model.ipynb")
