"""Every command on a small input, a large one and a tenth of it, with peak memory.

All tables here are synthetic. Each command is timed in turn with its floor, from floors.py.
"""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from benchmarks.class_of_forty import forget
from benchmarks.measure import HARNESS, WORK, Measure, print_table, time_command


class Shape(NamedTuple):
    rows: int
    columns: int
    entries: int = 4
    mixed: bool = False
    """Counts, amounts with gaps and text in turn, in place of only decimals."""

    def __str__(self) -> str:
        return f"{self.rows:,} x {self.columns:,}{' mixed' * self.mixed}, {self.entries:,} entries"


SHAPES = {
    "small": [Shape(2000, 10)],
    "rows": [Shape(100_000, 10), Shape(1_000_000, 10)],
    "mixed": [Shape(1_000_000, 12, mixed=True)],
    "columns": [Shape(5000, 300), Shape(5000, 3000)],
    "entries": [Shape(5000, 10, 100), Shape(5000, 10, 1000)],
}
DAYS = np.arange("2024-01-01", "2025-12-01", dtype="datetime64[D]").astype(str)
LEVELS = np.array(["none of these", "São Paulo", "Zürich", "North, upper", "Month-to-month"])

ENTRY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from harness.models import Preprocessor

def build(alpha={strength}):
    return make_pipeline(Preprocessor(), LogisticRegression(alpha=alpha, max_iter=300))

def search_space(trial):
    return dict(alpha=trial.suggest_float("alpha", 1, 1e4, log=True))
"""


@dataclass(frozen=True)
class Command:
    arguments: str
    """Of the harness command, or Python code that starts with "import"."""
    floor: str
    before: Callable[[Path], object] = lambda lab: None
    """Puts the competition back as the command's first call found it."""

    @property
    def argv(self) -> list[str]:
        if self.arguments.startswith("import harness"):
            # As for the floors: tearing down the caller's interpreter is no part of the call.
            return [sys.executable, "-c", f"{self.arguments}; import os; os._exit(0)"]
        return [HARNESS, *self.arguments.split()]


def remove(*names: str) -> Callable[[Path], object]:
    return lambda lab: [shutil.rmtree(lab / name, ignore_errors=True) for name in names]


def ranked(*options: str) -> Callable[[Path], object]:
    return lambda lab: time_command([HARNESS, "run", *options], lab)


def only_public_ranked(lab: Path) -> None:
    ranked()(lab)
    remove("leaderboard-final")(lab)


def starter_not_fitted(lab: Path) -> None:
    if not (ranked_cache := lab / "../ranked-cache").exists():
        ranked()(lab)
        shutil.copytree(lab / ".harness", ranked_cache)
    remove(".harness")(lab)
    shutil.copytree(ranked_cache, lab / ".harness")


INIT = "--data ../table.csv --target y --id id --split 75/25 --private 0.5"
COMMANDS = {
    "init": Command(f"init ../again {INIT}", "init", remove("../again")),
    "run": Command("run", "run", forget),
    "run, beside bare forks": Command("run", "run_forked", forget),
    "harness.run": Command("import harness; harness.run().to_frame()", "run", forget),
    "run, nothing changed": Command("run", "unchanged", ranked()),
    "run --final": Command("run --final", "final", only_public_ranked),
    "verify": Command("verify", "run", ranked()),
    "grades": Command("grades", "grades", ranked("--final")),
    "similar": Command("similar", "similar", starter_not_fitted),
    "harness.load": Command("import harness; harness.load()", "load"),
    "kit": Command("kit ../kit", "kit", remove("../kit")),
    "gradescope": Command("gradescope", "gradescope"),
    "check": Command("check team0", "check"),
    "tune": Command("tune team0 --trials 5", "tune", remove("tuning")),
    "explore": Command("explore", "explore"),
    "explain": Command("explain team0", "explain"),
    "predict": Command("predict team0 data/test.csv --out ../predicted.csv", "predict"),
    "import": Command("import ../download", "import_entries", remove("submissions")),
    "teams add": Command("teams add ada", "add_team", remove("server")),
}


def write_table(path: Path, shape: Shape) -> None:
    rows, columns = shape.rows, shape.columns
    random = np.random.default_rng(rows + columns)
    numbers = random.normal(size=(rows, columns)).round(3)
    table = pd.DataFrame(numbers, columns=[f"x{n}" for n in range(columns)])
    odds = numbers[:, :5] @ [1, -0.5, 0.3, 0.2, 0.1] - 1 + random.logistic(size=rows)
    for place, name in enumerate(table.columns if shape.mixed else ()):
        values = numbers[:, place]
        table[name] = (
            np.exp(values * (1 + place / 6)).astype(int),
            np.where(random.random(rows) < 0.1, np.nan, (50 + 10 * values).round(2)),
            LEVELS[np.digitize(values, [-1, 0, 0.5, 1])],
        )[place % 3]
    extra = {
        "id": np.char.add("p", random.permutation(rows).astype(str)),
        "town": np.char.add("town ", random.integers(0, 20, rows).astype(str)),
        "day": random.choice(DAYS, rows),
        "y": np.where(odds > 0, "Yes", "No"),
    }
    table = pd.concat([table, pd.DataFrame(extra)], axis=1)
    options = pyarrow.csv.WriteOptions(quoting_style="needed" if shape.mixed else "none")
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table), path, options)


def make_lab(base: Path, shape: Shape) -> Path:
    shutil.rmtree(base, ignore_errors=True)
    (lab := base / "lab").mkdir(parents=True)
    write_table(base / "table.csv", shape)
    time_command([HARNESS, "init", ".", *INIT.split()], lab)
    for team in range(shape.entries):
        source = ENTRY.format(strength=10 * (team + 1))
        (lab / f"submissions/team{team}.py").write_text(source)
        (repository := base / f"download/team{team}").mkdir(parents=True)
        (repository / "model.py").write_text(source)
    return lab


def time_floor(name: str, lab: Path) -> Measure:
    whole = time_command([sys.executable, "-P", Path(__file__).with_name("floors.py"), name], lab)
    saved = float((lab / "../floor/saved-seconds").read_text())
    return Measure(whole.seconds - saved, whole.peak_mb, whole.cpu_seconds)


def check_agreement(lab: Path) -> None:
    floor = json.loads((lab / "../floor/scores.json").read_text())
    board = json.loads((lab / "leaderboard/leaderboard.json").read_text())
    gap = max(abs(entry["log_loss"] - floor[entry["team"]]) for entry in board["entries"])
    if gap > 1e-6 or board["isolation"] != "confined":
        sys.exit(f"harness and the floor did not do the same work: log-loss differs by {gap}.")


def measure(command: Command, lab: Path, rounds: int, pause: float) -> tuple[Measure, Measure]:
    """The median round of the command, and of its floor."""
    ours, floors = [], []
    for _ in range(rounds):
        command.before(lab)
        time.sleep(pause)
        ours.append(time_command(command.argv, lab))
        time.sleep(pause)
        floors.append(time_floor(command.floor, lab))
    if command.floor == "run":
        check_agreement(lab)
    return sorted(ours)[rounds // 2], sorted(floors)[rounds // 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--only", choices=COMMANDS, metavar="COMMAND", action="append")
    parser.add_argument("--largest", action="store_true", help="skip the tenth of each size")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--work", type=Path, default=WORK / "scale", help="emptied first")
    options = parser.parse_args()
    shapes = [
        shape
        for name in options.shape or SHAPES
        for shape in SHAPES[name][-1 if options.largest else 0 :]
    ]
    rows = {name: [name] for name in COMMANDS if not options.only or name in options.only}
    for shape in shapes:
        lab = make_lab(options.work.resolve(), shape)
        # A virtual machine gives freed memory back after two seconds, and pays to get it again.
        # Without a pause, whichever runs second would find the other's pages ready.
        pause = 2.5 if shape.rows * shape.columns >= 10**7 else 0
        for name, row in rows.items():
            ours, floor = measure(COMMANDS[name], lab, options.rounds, pause)
            print(f"{shape} {name}: {ours}; floor: {floor}", file=sys.stderr, flush=True)
            row.append(f"{ours.seconds:.2f} / {floor.seconds:.2f} ({ours.peak_mb:,.0f})")
    print_table(list(rows.values()), ["seconds / floor (MB)", *map(str, shapes)])


if __name__ == "__main__":
    main()
