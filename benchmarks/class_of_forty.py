"""The forty entries and the real no-show table that the peers and harness are all timed on."""

import shutil
import subprocess
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.measure import HARNESS, real_data

TARGET = "No-show"

_ENTRY = """\
from sklearn.compose import make_column_transformer
from sklearn.{module} import {name}
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def build():
    columns = make_column_transformer((StandardScaler(), {numbers}), ({encoder}, {texts}))
    return make_pipeline(columns, {name}({settings}))
"""
_NUMBERS = ["Age", "Lag", "SMS_received", "Scholarship", "Hipertension", "Diabetes", "Alcoholism"]
_TEXTS = ["Gender", "Neighbourhood"]


def entries() -> dict[str, str]:
    """24 logistic pipelines and 16 tree models, by team."""
    logistic = [
        _ENTRY.format(
            module="linear_model",
            name="LogisticRegression",
            settings=f"alpha={1 / strength}, max_iter=500",
            numbers=_NUMBERS[:numbers],
            texts=_TEXTS[:texts],
            encoder='OneHotEncoder(handle_unknown="ignore")',
        )
        for strength, numbers, texts in product((0.01, 0.1, 1, 10), (2, 4, 7), (1, 2))
    ]
    trees = [
        _ENTRY.format(
            module="ensemble",
            name=name,
            settings=f"{size}, max_depth={depth}, min_samples_leaf={leaf}, random_state=0",
            numbers=_NUMBERS,
            texts=_TEXTS,
            encoder='OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)',
        )
        for (name, size), depth, leaf in product(
            [
                ("RandomForestClassifier", "n_estimators=60"),
                ("HistGradientBoostingClassifier", "max_iter=100"),
            ],
            (4, 6, 8, 10),
            (20, 50),
        )
    ]
    return {f"team{number:02d}": source for number, source in enumerate(logistic + trees)}


def no_shows(rows: int | None) -> pd.DataFrame:
    """With the lag worked out already, so that every tool reads the same plain columns."""
    table = pd.read_csv(real_data() / "noshow/KaggleV2-May-2016.csv.zip")
    days = [
        pd.to_datetime(table[name]).dt.floor("D") for name in ("AppointmentDay", "ScheduledDay")
    ]
    table = table.assign(Lag=(days[0] - days[1]).dt.days)[[*_NUMBERS, *_TEXTS, TARGET]]
    return table.sample(rows, random_state=0) if rows else table


def make_competition(folder: Path, rows: int | None, sources: dict[str, str]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    no_shows(rows).to_csv(table := folder.with_suffix(".csv"), index=False)
    split = ["--split", "70/30", "--seed", "0"]
    subprocess.run(
        [HARNESS, "init", folder, "--data", table, "--target", TARGET, *split],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    for team, source in sources.items():
        (folder / f"submissions/{team}.py").write_text(source)
    return folder


def forget(folder: Path) -> None:
    """Makes the next run a first run."""
    for name in (".harness", "leaderboard", "logs"):
        shutil.rmtree(folder / name, ignore_errors=True)
