"""Every command on a small input, a large one and a tenth of it, with peak memory.

All tables here are synthetic. Beside each time stands the floor of a run: a fresh Python that
imports scikit-learn, reads the tables with pandas, and fits the same entries in a loop.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from benchmarks.class_of_forty import forget
from benchmarks.measure import HARNESS, WORK, Measure, print_table, time_command

# Rows, number columns and entries.
SHAPES = {
    "small": [(2000, 10, 4)],
    "rows": [(100_000, 10, 4), (1_000_000, 10, 4)],
    "columns": [(5000, 300, 4), (5000, 3000, 4)],
    "entries": [(5000, 10, 100), (5000, 10, 1000)],
}

ENTRY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from harness.models import Preprocessor

def build(C={strength}):
    return make_pipeline(Preprocessor(), LogisticRegression(C=C, max_iter=300))

def search_space(trial):
    return dict(C=trial.suggest_float("C", 1e-4, 1, log=True))
"""

FLOOR = """
import glob, sys, time
import pandas as pd, sklearn.linear_model, harness.models, threadpoolctl
train, test = (pd.read_csv(f"data/{part}.csv", parse_dates=["day"]) for part in ("train", "test"))
X, y, start = train.drop(columns=["id", "y"]), train["y"] == "Yes", time.perf_counter()
with threadpoolctl.threadpool_limits(1):
    for path in glob.glob("submissions/*.py"):
        exec(open(path).read(), names := {})
        names["build"]().fit(X, y).predict_proba(test[X.columns])
open("fit-seconds", "w").write(str(time.perf_counter() - start))
"""


def write_table(path: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(rows + columns)
    numbers = random.normal(size=(rows, columns)).round(3)
    table = pd.DataFrame(numbers, columns=[f"x{n}" for n in range(columns)])
    odds = numbers[:, :5] @ [1, -0.5, 0.3, 0.2, 0.1] - 1 + random.logistic(size=rows)
    extra = {
        "id": np.char.add("p", random.permutation(rows).astype(str)),
        "town": np.char.add("town ", random.integers(0, 20, rows).astype(str)),
        "day": (np.datetime64("2024-01-01") + random.integers(0, 700, rows)).astype(str),
        "y": np.where(odds > 0, "Yes", "No"),
    }
    table = pd.concat([table, pd.DataFrame(extra)], axis=1)
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table), path, options)


def measure_shape(rows: int, columns: int, entries: int, only: list[str]) -> dict[str, Measure]:
    shutil.rmtree(base := WORK / "scale", ignore_errors=True)
    base.mkdir(parents=True)
    write_table(base / "table.csv", rows, columns)
    init = "init lab --data table.csv --target y --id id --split 75/25 --private 0.5"
    measures = {"init": time_command([HARNESS, *init.split()], base)}
    lab = base / "lab"
    for team in range(entries):
        (lab / f"submissions/team{team}.py").write_text(ENTRY.format(strength=0.1 / (team + 1)))
    shutil.copytree(lab / "submissions", base / "download")

    def python(code: str) -> list[str]:
        return [sys.executable, "-c", code]

    commands = {
        "floor": python(FLOOR),
        "run": "run",
        "run, nothing changed": "run",
        "run --final": "run --final",
        "verify": "verify",
        "grades": "grades",
        "similar": "similar",
        "harness.load": python("import harness; harness.load()"),
        "harness.run": python("import harness; harness.run().to_frame()"),
        "kit": "kit ../kit",
        "gradescope": "gradescope",
        "check": "check team0",
        "tune": "tune team0 --trials 5",
        "explore": "explore",
        "explain": "explain team0",
        "predict": "predict team0 data/test.csv --out ../predicted.csv",
        "import": "import ../download",
        "teams add": "teams add ada",
    }
    for name, command in commands.items():
        if only and name not in only:
            continue
        if name == "harness.run":
            forget(lab)
        if name == "import":
            for path in (base / "download").iterdir():
                (folder := path.with_suffix("")).mkdir()
                path.rename(folder / "model.py")
            shutil.rmtree(lab / "submissions")
        argv = [HARNESS, *command.split()] if isinstance(command, str) else command
        measures[name] = time_command(argv, lab)
        if name == "floor":
            fits = float((lab / "fit-seconds").read_text())
            saved = fits - fits / len(os.sched_getaffinity(0))
            measures[name] = Measure(measures[name].seconds - saved, measures[name].peak_mb)
    return measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--only", metavar="COMMAND", action="append", default=[])
    options = parser.parse_args()
    shapes = [shape for name in options.shape or SHAPES for shape in SHAPES[name]]
    measured = [measure_shape(*shape, options.only) for shape in shapes]
    print_table(
        [
            [name, *(f"{one[name].seconds:.1f} ({one[name].peak_mb:,.0f})" for one in measured)]
            for name in measured[0]
        ],
        ["seconds (MB)", *(f"{r:,} x {c:,}, {e:,} entries" for r, c, e in shapes)],
    )


if __name__ == "__main__":
    main()
