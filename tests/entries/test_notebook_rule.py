import json

import pytest

from harness.worker.assignment import Refusal
from harness.worker.notebook import load_notebook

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
        ["n = 3", "# harness: skip\nn = 4", "def build(): return n"],
        ["c = []\nsame = c", "same.append(3)\nsame = 1 / 0", "def build(): return c[0]"],
        ["def add(to): to.append(3)", "c = []\nadd(c)\nplot(c)", "def build(): return c[0]"],
        [
            "class A:\n  def choose(self, n): self.n = n\n  def fit(self, X): self.n = len(X)",
            "a = A()\na.choose(3)\na.fit(df)\nother.choose(df)",
            "def build(): return a.n",
        ],
        ["c = []", "# harness: run\nlist.append(c, 3)", "def build(): return c[0]"],
        ["n = 3\ndef build(): return n", "if __name__ == '__main__':\n  n = 1 / 0"],
        ["import random\nrandom.seed(3)", "def build(): return int(random.random() * 13)"],
        ["import os.path\nimport os.path as p", "def build(): return len(os.path.join('a', 'b'))"],
    ],
)
def test_what_build_needs_runs_and_nothing_else(tmp_path, cells):
    assert load(tmp_path, *cells).build() == 3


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
