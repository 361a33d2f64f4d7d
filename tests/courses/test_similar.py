import csv
import json
import re

import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC, make_project

from harness.competition.starter import STARTER
from harness.courses.similar_code import CodeComparison
from harness.records import Entry

ORIGINAL = '''
import numpy as np
from sklearn.linear_model import LogisticRegression

def widen(frame):
    """Our features."""
    radius = np.sqrt(frame["a"] ** 2 + frame["b"] ** 2)
    angle = np.arctan2(frame["a"], frame["b"])
    warm = frame["colour"].isin(["red"]).astype(float)
    return np.column_stack([np.tanh(frame["a"]), radius, np.sin(angle), warm * radius])

class Shrunk:
    def fit(self, X, y):
        self.share = y.mean()
        self.inner = LogisticRegression(alpha=0.7).fit(widen(X), y)

    def predict_proba(self, X):
        return np.clip(0.9 * self.inner.predict_proba(widen(X))[:, 1] + 0.1 * self.share, 0, 1)

def build():
    return Shrunk()
'''
TEXTBOOK = """
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

def build():
    numeric = Pipeline([("impute", SimpleImputer(strategy="median")), ("scale", StandardScaler())])
    prepare = ColumnTransformer(
        [("num", numeric, ["a", "b"]), ("cat", OneHotEncoder(handle_unknown="ignore"), ["colour"])]
    )
    return Pipeline([("prepare", prepare), ("model", LogisticRegression(max_iter=1000))])
"""
R_SCRIPT = """
fit_predict <- function(train, test) {
  widen <- function(frame) transform(frame, radius = sqrt(a^2 + b^2), angle = atan2(a, b))
  inner <- step(glm(y ~ poly(radius, 2) + sin(angle) * colour, binomial, widen(train)))
  share <- weighted.mean(train$y, abs(train$a))
  pmin(0.99, 0.9 * predict(inner, widen(test), type = "response") + 0.1 * share)
}
"""


def disguised(source):
    names = ("widen", "frame", "radius", "angle", "warm", "Shrunk", "share", "inner")
    for number, name in enumerate(names):
        source = re.sub(rf"\b{name}\b", f"thing_{number}", source)
    source = source.replace("Our features.", "Other words.").replace('"a"', "'a'")
    return source.replace(")\n", ")  # ours\n\n").replace("0.7", "0.71")


def entry(name, source):
    return Entry(name.partition(".")[0], name, main=name, files={name: source.encode()})


def code_pairs(sources, handed_out=()):
    starters = [entry("starter.py", source) for source in (STARTER, *handed_out)]
    comparison = CodeComparison([entry(*item) for item in sources.items()], starters)
    return [match.teams for match in comparison.matches()]


def test_lazy_imports_are_no_more_a_teams_own_code_than_others():
    lazy = re.sub(r"(?m)^(?=from |import )", "lazy ", ORIGINAL)
    comparison = CodeComparison([entry("one.py", ORIGINAL), entry("other.py", lazy)], [])
    assert lazy != ORIGINAL and [match.shares for match in comparison.matches()] == [(1, 1)]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("similar"))
    forest = TEXTBOOK.replace("LogisticRegression(max_iter=1000)", "RandomForestClassifier(5)")
    sources = {"plain": LOGISTIC, "textbook": TEXTBOOK, "starter": STARTER, "forest": forest}
    for team, source in sources.items():
        project.submit(f"{team}_1", source)
        project.submit(f"{team}_2", source)
    project.submit("author", ORIGINAL)
    project.submit("copier", disguised(ORIGINAL))
    project.submit("failing", "raise ValueError")
    test = pd.read_csv(project.folder / "data/test.csv")
    ids, logistic = test[["id"]], (1 / (1 + np.exp(-test["a"]))).round(4)
    own, other, noise = np.random.default_rng(0).uniform(0.1, 0.9, (3, len(ids)))
    files = {"file": own, "file_nudged": own + noise / 1000, "file_other": other}
    files |= {"glm_1": logistic, "glm_2": logistic}
    for team, values in (files | {"flat_1": 0.3, "flat_2": 0.3}).items():
        ids.assign(p=values).to_csv(project.folder / f"submissions/{team}.csv", index=False)
    return project, project.harness("similar").stdout


def test_copies_are_paired_and_teams_with_the_obvious_model_are_not(compared):
    project, said = compared
    with (project.folder / "similar/pairs.csv").open() as file:
        pairs = [row[:2] for row in csv.reader(file)][1:]
    assert pairs == [["author", "copier"], ["file", "file_nudged"]]
    assert "copier" in said and "textbook" not in said and "1 entry gave no predictions" in said
    assert "identical files with no code to check: glm_1 and glm_2." in said


def test_the_report_shows_both_sides_lines_and_nothing_is_published(compared):
    project, _ = compared
    report = (project.folder / "similar/report.txt").read_text()
    assert "    7 |     radius = np.sqrt(" in report and "thing_2 = np.sqrt(" in report
    assert not (project.folder / "leaderboard").exists()


def test_copies_are_found_in_r_in_a_notebook_and_under_padding():
    cells = [{"cell_type": "code", "source": part} for part in disguised(ORIGINAL).split("class ")]
    cells[1]["source"] = "%matplotlib inline\nclass " + cells[1]["source"]
    padding = "".join(f"print(sorted(range({number})))\n" for number in range(100))
    sources = {"a.py": ORIGINAL + padding, "b.ipynb": json.dumps({"cells": cells})}
    sources |= {"c.R": R_SCRIPT, "d.R": disguised(R_SCRIPT).replace("<-", "=")}
    assert sorted(code_pairs(sources)) == [("a", "b"), ("c", "d")]


def test_code_that_was_handed_out_or_that_most_of_the_class_has_is_ignored():
    def copies(count):
        return {f"team{number}.py": ORIGINAL for number in range(count)}

    assert code_pairs(copies(2), handed_out=[ORIGINAL]) == []
    assert len(code_pairs(copies(7))) == 21
    assert code_pairs(copies(20)) == []


def test_an_empty_class_has_no_pairs(project):
    assert "0 entries: 0 pairs" in project.harness("similar", "--code-only").stdout


def test_a_textbook_pipeline_is_a_copy_only_when_its_odd_numbers_are_shared():
    def twice(settings):
        source = TEXTBOOK.replace("LogisticRegression(max_iter=1000)", f"XGBClassifier({settings})")
        return code_pairs({"a.py": source, "b.py": source.replace("numeric", "numbers")})

    assert twice("n_estimators=200, learning_rate=0.05, random_state=42") == []
    assert twice("n_estimators=137, learning_rate=0.037, random_state=42") == [("a", "b")]
