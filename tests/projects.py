"""Disposable competitions on synthetic data, and the real command to drive them."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

HARNESS = [str(Path(sys.executable).with_name("harness"))]
REPOSITORY = Path(__file__).parents[1]

LOGISTIC = """
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

def build(alpha=1.0):
    numbers = make_column_transformer(("passthrough", ["a", "b"]))
    return make_pipeline(numbers, LogisticRegression(alpha=alpha))
"""


def harness(*arguments, cwd=None, expect=0, env=None):
    done = subprocess.run(
        [*HARNESS, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=240,
    )
    assert done.returncode == expect, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def model(fit="pass", predict="return np.full(len(X), 0.3)", top=""):
    """The source of an entry whose methods have these bodies."""

    def body(lines):
        return textwrap.indent(textwrap.dedent(lines).strip(), " " * 8)

    return (
        f"import numpy as np\n{textwrap.dedent(top).strip()}\n"
        f"class Model:\n    def fit(self, X, y):\n{body(fit)}\n"
        f"    def predict_proba(self, X):\n{body(predict)}\n"
        "def build():\n    return Model()\n"
    )


def synthetic_table(rows, seed):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows)).round(4)
    colour = random.choice(["red", "green", "blue"], rows)
    chance = 1 / (1 + np.exp(1 - 1.5 * a + 0.7 * b - 0.8 * (colour == "red")))
    ids = [f"r{number:09d}" for number in random.choice(10**9, rows, replace=False)]
    label = np.where(random.random(rows) < chance, "Yes", "No")
    return pd.DataFrame({"id": ids, "a": a, "b": b, "colour": colour, "y": label})


@dataclass(frozen=True)
class Project:
    folder: Path

    def harness(self, *arguments, **options):
        return harness(*arguments, cwd=self.folder, **options)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def submit(self, team, source):
        return self.write(f"submissions/{team}.py", source)

    def add_rules(self, text):
        """Appends to competition.toml, whose last table is [data]."""
        with (self.folder / "competition.toml").open("a", encoding="utf-8") as rules:
            rules.write(textwrap.dedent(text) + "\n")

    def leaderboard(self, folder="leaderboard"):
        return json.loads((self.folder / folder / "leaderboard.json").read_text(encoding="utf-8"))

    def results(self, folder="leaderboard"):
        return {entry["team"]: entry for entry in self.leaderboard(folder)["entries"]}


def make_project(folder, *, rows=400, private=False):
    project = Project(folder)
    project.write(
        "competition.toml",
        """\
        format = 1
        title = "Synthetic"
        seed = 0

        [data]
        train = "data/train.csv"
        test = "data/test.csv"
        target = "y"
        id = "id"
        """,
    )
    (folder / "data").mkdir()
    (folder / "submissions").mkdir()
    synthetic_table(rows, seed=1).to_csv(folder / "data/train.csv", index=False)
    test = synthetic_table(rows // 2, seed=2)
    if private:
        test["Usage"] = np.where(np.arange(len(test)) % 2, "Private", "Public")
    test.to_csv(folder / "data/test.csv", index=False)
    return project
