"""The bare job of each command, as a plain script: no checks, sandbox, cache, manifest or pages.

Run as `python floors.py NAME` in a competition made by benchmarks.scale. Fits run one after another
on one thread, and their time is written down, so that it can be divided by the cores.
"""

import gc
import json
import os
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

OUT = Path("../floor")
NOT_FEATURES = ["id", "y", "Usage"]


def read(path):
    import pandas as pd

    return pd.read_csv(path, parse_dates=["day"])


def write(table, name):
    """With Arrow, which is about ten times as quick as pandas' to_csv."""
    import pyarrow
    import pyarrow.csv

    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), OUT / name)


def features(table):
    return table.drop(columns=NOT_FEATURES, errors="ignore"), (table["y"] == "Yes").astype(int)


def module(path="submissions/team0.py"):
    exec(Path(path).read_text(), names := {})
    return names


@contextmanager
def divided_by_cores(jobs):
    import threadpoolctl

    module()
    with threadpoolctl.threadpool_limits(1):
        start = time.perf_counter()
        yield
        seconds = time.perf_counter() - start
    cores = min(jobs, len(os.sched_getaffinity(0)))
    (OUT / "saved-seconds").write_text(str(seconds - seconds / cores))


def log_loss(y, chances):
    import numpy as np

    return float(-np.log(np.where(y, chances, 1 - chances)).mean())


def folds(X, y):
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))


def init():
    import numpy as np
    from sklearn.model_selection import train_test_split

    table = read("../table.csv")
    train, test = train_test_split(table, test_size=0.25, stratify=table["y"] == "Yes")
    write(train, "train.csv")
    write(test.assign(Usage=np.resize(["Public", "Private"], len(test))), "test.csv")


def load():
    return features(read("data/train.csv")), features(read("data/test.csv"))


def class_scorer():
    (X, y), test = features(read("data/train.csv")), read("data/test.csv")
    (X_test, y_test), public = features(test), (test["Usage"] == "Public").to_numpy()

    def score(path):
        chances = module(path)["build"]().fit(X, y).predict_proba(X_test)[:, 1]
        return log_loss(y_test.to_numpy()[public], chances[public])

    # A tiny first fit finishes the lazy imports, which no entry should pay for again.
    module()["build"]().fit(tiny := X.iloc[:50, -5:], y[:50]).predict_proba(tiny)
    return score, list(Path("submissions").iterdir())


def run():
    score, paths = class_scorer()
    with divided_by_cores(len(paths)):
        scores = {path.stem: score(path) for path in paths}
    (OUT / "scores.json").write_text(json.dumps(scores))


def run_forked():
    """As `run`, but with a bare fork for each entry: the least that keeps entries apart."""
    import threadpoolctl

    score, paths = class_scorer()
    threadpoolctl.threadpool_limits(1)
    gc.freeze()
    cores = len(os.sched_getaffinity(0))
    for started, path in enumerate(paths):
        if started >= cores:
            os.wait()
        if not os.fork():
            score(path)
            os._exit(0)
    for _ in paths[:cores]:
        os.wait()


def stored_predictions():
    """Without parsing, from the tail of the files that harness keeps them in."""
    import numpy as np

    rows = len(test := read("data/test.csv"))
    files = Path(".harness/runs").iterdir()
    return test, np.stack([np.frombuffer(path.read_bytes()[-8 * rows :]) for path in files])


def final():
    """Scores on both kinds of rows, one step of the rank ranges, and the blend."""
    import numpy as np

    read("data/train.csv")
    test, predictions = stored_predictions()
    private, y = (test["Usage"] == "Private").to_numpy(), (test["y"] == "Yes").to_numpy()
    of_truth = np.where(y, predictions, 1 - predictions)
    public, losses = of_truth[:, ~private], -np.log(of_truth[:, private])
    np.argsort(predictions[:, private], axis=1)
    covariance = np.cov(losses)
    errors = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    weights = (np.maximum(errors, 1e-12) ** -0.5).astype(np.float32)
    noise = np.random.default_rng(0).standard_normal((2000, len(losses)))
    draws = noise @ np.linalg.cholesky(covariance + 1e-9 * np.eye(len(losses))).T
    for draw in draws.astype(np.float32):
        (np.subtract.outer(draw, draw) * weights).max()
    best, total = public[np.argsort(-np.log(public).mean(axis=1))[:100]], 0
    for size in range(1, 21):
        total = total + best[np.log((total + best) / size).mean(axis=1).argmax()]


def similar():
    """With one fit, as of the starter: teams that predict as it does have not copied."""
    import copydetect
    import numpy as np

    (X, y), (test, predictions) = features(read("data/train.csv")), stored_predictions()
    with divided_by_cores(1):
        module()["build"]().fit(X, y).predict_proba(test[X.columns])
    np.corrcoef(predictions[:, :5000])
    for path in Path("submissions").iterdir():
        copydetect.CodeFingerprint(str(path), 25, 1)


def unchanged():
    import hashlib

    for path in (*Path("data").iterdir(), *Path("submissions").iterdir()):
        hashlib.sha256(path.read_bytes())
    print(Path("leaderboard/leaderboard.md").read_text())


def kit():
    write(read("data/train.csv"), "train.csv")
    write(read("data/test.csv").drop(columns=["y", "Usage"]).sort_values("id"), "test.csv")


def gradescope():
    import zipfile

    kit()
    with zipfile.ZipFile(OUT / "grader.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in ("train.csv", "test.csv"):
            archive.write(OUT / name, name)


def check():
    (X, y), (X_test, _) = load()
    parts, build = folds(X, y), module()["build"]
    with divided_by_cores(len(parts) + 2):
        for _ in range(2):
            build().fit(X, y).predict_proba(X_test)
        for train, held in parts:
            build().fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[held])


def tune():
    """The usual way, so a peer: harness does fewer fits than this."""
    import optuna
    from sklearn.model_selection import cross_val_score

    X, y = features(read("data/train.csv"))
    entry, parts = module(), folds(X, y)

    def objective(trial):
        model = entry["build"](**entry["search_space"](trial))
        return -cross_val_score(model, X, y, cv=parts, scoring="neg_log_loss").mean()

    with divided_by_cores(len(parts)):
        optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)).optimize(objective, 5)


def explore():
    import numpy as np
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score

    (X, y), (X_test, _) = load()
    X.isna().mean(), [X.groupby([name, y]).size() for name in X.select_dtypes("str")]
    numbers, others = (table.select_dtypes("number") for table in (X, X_test))
    numbers.groupby(y).mean(), numbers.groupby(y).std()
    # Distinct values, deciles and the gap to the test rows each need a column in order.
    for table in (numbers, others):
        np.sort(table.to_numpy().T)
    np.linalg.inv(np.corrcoef(numbers.iloc[:200_000, :500].to_numpy().T))
    for name in numbers.columns[:30]:
        values = numbers[name].fillna(0)
        np.histogram(values, 16), np.histogram(values, 16, weights=y)
    samples = [table.iloc[:5000, :50].to_numpy() for table in (numbers, others)]
    is_test = np.repeat([0, 1], [len(sample) for sample in samples])
    model = HistGradientBoostingClassifier(max_iter=30, early_stopping=False)
    cross_val_score(model, np.vstack(samples), is_test, cv=2, scoring="roc_auc")


def explain():
    import numpy as np
    from sklearn.metrics import roc_auc_score

    X, y = features(read("data/train.csv"))
    parts, build, held_out = folds(X, y), module()["build"], np.empty(len(y))
    # As many shuffled rows as harness predicts: 5,000 for each column, or 20 million cells a fold.
    rows = min(5000 * len(X.columns[:50]) // len(parts), 20_000_000 // X.shape[1])
    with divided_by_cores(len(parts) + 1):
        trained = build().fit(X, y).predict_proba(X)[:, 1]
        for train, held in parts:
            model = build().fit(X.iloc[train], y.iloc[train])
            held_out[held] = model.predict_proba(X.iloc[held])[:, 1]
            model.predict_proba(X.iloc[np.resize(held, rows)])
    roc_auc_score(y, trained), roc_auc_score(y, held_out)


def predict():
    (X, y), new = features(read("data/train.csv")), read("data/test.csv")
    with divided_by_cores(1):
        chances = module()["build"]().fit(X, y).predict_proba(new[X.columns])[:, 1]
    write(new[["id"]].assign(probability=chances, label=chances > 0.5), "predicted.csv")


def grades():
    entries = json.loads(Path("leaderboard-final/leaderboard.json").read_text())["entries"]
    (OUT / "grades.csv").write_text("".join(f"{e['team']},{e['rank']}\n" for e in entries))


def import_entries():
    shutil.copytree("../download", OUT / "submissions", dirs_exist_ok=True)


def add_team():
    import sqlite3

    with sqlite3.connect(OUT / "teams.db") as database:
        database.execute("create table if not exists teams (name, token)")
        database.execute("insert into teams values ('ada', ?)", [os.urandom(32)])


if __name__ == "__main__":
    OUT.mkdir(exist_ok=True)
    (OUT / "saved-seconds").write_text("0")
    globals()[sys.argv[1]]()
    # Tearing down a large interpreter is no part of the job.
    sys.stdout.flush()
    os._exit(0)
