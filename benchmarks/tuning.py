"""`harness tune` against what a student writes: a seeded Optuna study around cross_val_score.

Both are whole commands, start-up included, with the same entry, trials, seed and number of folds.
On each family's first table the peer tries each way of using the cores (the model's own threads,
folds, or trials), and then runs in its quickest. Each side's winner is refitted here, off the
clock, and scored on rows that neither has seen.
"""

import argparse
import json
import runpy
import shutil
import statistics
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from benchmarks.measure import HARNESS, WORK, print_table, real_data, time_command

TABLES = ("telco", "credit", "noshow")
PEER_WAYS = ("model", "folds", "trials")
PILOT_TRIALS = 8

ENTRY = """
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

def build(**params):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=20)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (text, make_column_selector(dtype_exclude="number")),
    )
    return make_pipeline(columns, {model})

def search_space(trial):
    return dict({space})
"""

PEER = """
import json, os, sys
trials, seed, way = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
if way == "trials":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import optuna, pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_score
from submissions.entry import build, search_space

X = pd.read_csv("data/train.csv")
y = X.pop("y")
folds = StratifiedKFold(5, shuffle=True, random_state=seed)

def objective(trial):
    model = build(**search_space(trial))
    if way == "model" and hasattr(model[-1], "n_estimators"):
        model[-1].n_jobs = -1
    jobs = -1 if way == "folds" else None
    return -cross_val_score(model, X, y, cv=folds, scoring="neg_log_loss", n_jobs=jobs).mean()

study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
study.optimize(objective, n_trials=trials, n_jobs=-1 if way == "trials" else 1)
seconds = [trial.datetime_complete.timestamp() for trial in study.trials]
json.dump({"params": study.best_params, "ends": sorted(seconds)}, open("peer.json", "w"))
"""


@dataclass(frozen=True)
class Family:
    rows: int
    """At most this many are sampled from a table; a quarter of them are kept for the test."""
    model: str
    space: str


FAMILIES = {
    "logistic": Family(
        30_000,
        "LogisticRegression(max_iter=1000, **params)",
        'alpha=trial.suggest_float("alpha", 1e-2, 1e4, log=True)',
    ),
    "boosting": Family(
        4_000,
        "HistGradientBoostingClassifier(random_state=0, **params)",
        'learning_rate=trial.suggest_float("learning_rate", 0.01, 0.3, log=True), '
        'max_depth=trial.suggest_int("max_depth", 2, 6), '
        'min_samples_leaf=trial.suggest_int("min_samples_leaf", 5, 100, log=True)',
    ),
    "forest": Family(
        3_000,
        "RandomForestClassifier(50, random_state=0, **params)",
        'max_depth=trial.suggest_int("max_depth", 2, 16), '
        'min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 50, log=True), '
        'max_features=trial.suggest_float("max_features", 0.1, 0.5)',
    ),
}


@dataclass(frozen=True)
class Pair:
    table: str
    family: str
    seconds: float
    peer_seconds: float
    loss: float
    peer_loss: float


@cache
def real_table(name: str) -> pd.DataFrame:
    if name == "telco":
        table = pd.read_csv(real_data() / "telco/Telco-Customer-Churn.csv", na_values=" ")
        return table.assign(y=(table.pop("Churn") == "Yes") * 1).drop(columns="customerID")
    if name == "credit":
        path = real_data() / "credit/default of credit card clients.xlsx"
        table = pd.read_excel(path, header=1, engine="calamine")
        return table.rename(columns={"default payment next month": "y"}).drop(columns="ID")
    table = pd.read_csv(real_data() / "noshow/KaggleV2-May-2016.csv.zip")
    booked, visit = (pd.to_datetime(table.pop(f"{of}Day")) for of in ("Scheduled", "Appointment"))
    table["Lag"] = (visit - booked.dt.normalize()).dt.days
    table["y"] = (table.pop("No-show") == "Yes") * 1
    return table.drop(columns=["PatientId", "AppointmentID"])


def make_competition(table: str, family: Family, seed: int) -> Path:
    folder = WORK / "tuning"
    shutil.rmtree(folder, ignore_errors=True)
    for inner in ("data", "submissions"):
        (folder / inner).mkdir(parents=True)
    rows = real_table(table).sample(frac=1, random_state=seed).head(family.rows)
    parts = train_test_split(rows, test_size=0.25, stratify=rows["y"], random_state=seed)
    for name, part in zip(("train", "test"), parts, strict=True):
        part.to_csv(folder / f"data/{name}.csv", index=False)
    (folder / "competition.toml").write_text(
        f'seed = {seed}\n[data]\ntrain = "data/train.csv"\ntest = "data/test.csv"\ntarget = "y"\n'
    )
    (folder / "submissions/entry.py").write_text(
        ENTRY.format(model=family.model, space=family.space)
    )
    (folder / "peer.py").write_text(PEER)
    return folder


def run_peer(folder: Path, trials: int, seed: int, way: str) -> tuple[float, dict]:
    seconds = time_command([sys.executable, "peer.py", str(trials), str(seed), way], folder).seconds
    return seconds, json.loads((folder / "peer.json").read_text())


def quickest_way(folder: Path, trials: int) -> str:
    def projected_seconds(way: str) -> float:
        seconds, result = run_peer(folder, PILOT_TRIALS, 0, way)
        per_trial = (result["ends"][-1] - result["ends"][1]) / (PILOT_TRIALS - 2)
        return seconds + per_trial * (trials - PILOT_TRIALS)

    return min(PEER_WAYS, key=projected_seconds)


def our_params(folder: Path) -> dict:
    [path] = (folder / "tuning").glob("*.db")
    study = optuna.load_study(study_name="entry", storage=f"sqlite:///{path}")
    return study.best_params if study.best_value < study.user_attrs["defaults"]["loss"] else {}


def held_out_loss(folder: Path, params: dict) -> float:
    train, test = (pd.read_csv(folder / f"data/{name}.csv") for name in ("train", "test"))
    model = runpy.run_path(str(folder / "submissions/entry.py"))["build"](**params)
    model.fit(train.drop(columns="y"), train["y"])
    return log_loss(test["y"], model.predict_proba(test.drop(columns="y")))


def compare(table: str, family: str, trials: int, seed: int, way: str) -> Pair:
    folder = make_competition(table, FAMILIES[family], seed)
    seconds = time_command([HARNESS, "tune", "entry", "--trials", str(trials)], folder).seconds
    peer_seconds, peer = run_peer(folder, trials, seed, way)
    print(f"  {table}, seed {seed}: {seconds:.1f} s against {peer_seconds:.1f} s", flush=True)
    losses = (held_out_loss(folder, params) for params in (our_params(folder), peer["params"]))
    return Pair(table, family, seconds, peer_seconds, *losses)


def summary(family: str, table: str, pairs: list[Pair]) -> list[object]:
    gaps = [pair.loss - pair.peer_loss for pair in pairs]
    error = statistics.stdev(gaps) / np.sqrt(len(gaps)) if len(gaps) > 1 else np.nan
    return [
        family,
        table,
        statistics.geometric_mean(pair.seconds for pair in pairs),
        statistics.geometric_mean(pair.peer_seconds for pair in pairs),
        statistics.geometric_mean(pair.peer_seconds / pair.seconds for pair in pairs),
        f"{np.mean([p.loss for p in pairs]):.5f} / {np.mean([p.peer_loss for p in pairs]):.5f}",
        f"{np.mean(gaps):+.5f} ± {error:.5f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--peer", choices=PEER_WAYS, help="what the peer runs in parallel")
    parser.add_argument("--quick", action="store_true", help="one table, one seed, no pilot")
    options = parser.parse_args()
    if options.quick:
        options.tables, options.seeds, options.peer = TABLES[:1], 1, options.peer or "folds"

    rows, everything = [], []
    for name in options.families:
        family, pairs = FAMILIES[name], []
        way = options.peer or quickest_way(
            make_competition(options.tables[0], family, 0), options.trials
        )
        print(f"{name}: up to {family.rows:,} rows; the peer runs in parallel: {way}", flush=True)
        for table in options.tables:
            seeds = [compare(table, name, options.trials, s, way) for s in range(options.seeds)]
            rows.append(summary(name, table, seeds))
            pairs += seeds
        rows.append(summary(name, "all", pairs))
        everything += pairs
    print(f"\n{options.trials} trials, 5 folds, seeds 0 to {options.seeds - 1}.\n")
    print_table(
        [*rows, summary("all", "all", everything)],
        [
            "family",
            "table",
            "ours, s",
            "peer, s",
            "ratio",
            "test log-loss, ours / peer",
            "gap ± SE",
        ],
    )


if __name__ == "__main__":
    main()
