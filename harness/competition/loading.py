"""From a competition's rules to its data."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.competition.rules import Competition
from harness.records import Answers, Split
from harness.tables.read import read_table


@dataclass(frozen=True)
class Data:
    split: Split
    answers: Answers | None
    test_ids: NDArray[np.object_]
    has_ids: bool
    X_unlabelled: pd.DataFrame
    unlabelled_ids: NDArray[np.object_] | None
    train_ids: NDArray[np.object_] | None
    train_classes: NDArray[np.object_]
    positive_name: str
    negative_name: str
    id_name: str
    split_digest: str

    def read_new_rows(self, path: Path) -> tuple[NDArray[np.object_] | None, pd.DataFrame]:
        table = read_table(path, str(path))
        ids = table[self.id_name].astype(str).to_numpy() if self.id_name in table else None
        return ids, table[list(self.split.X_train.columns)]

    def digests(self, final: bool) -> dict[str, str]:
        return {"train": self.split_digest}


def load_data(competition: Competition) -> Data:
    rules = competition.rules.data
    train = read_table(competition.folder / rules.train, rules.train)
    test = read_table(competition.folder / rules.test, rules.test) if rules.test else train[:0]
    test = test.sample(frac=1, random_state=0).reset_index(drop=True)
    names = [c for c in train if c not in (rules.target, rules.id, *rules.drop)]
    classes = train[rules.target].astype(str)
    positive = str(rules.positive or classes.max())
    answers = None
    if rules.target in test and len(test):
        usage = test["Usage"] if "Usage" in test else pd.Series("Public", index=test.index)
        answers = Answers(
            (test[rules.target].astype(str) == positive).to_numpy("int64"),
            (usage == "Public").to_numpy(),
            (usage == "Private").to_numpy(),
        )
    ids = test[rules.id].astype(str) if rules.id else "r" + test.index.astype(str)
    return Data(
        Split(train[names], (classes == positive).astype("int64"), test[names], rules.target),
        answers,
        ids.to_numpy(),
        rules.id is not None,
        train[names][:0],
        np.array([], object) if rules.id else None,
        train[rules.id].astype(str).to_numpy() if rules.id else None,
        classes.to_numpy(),
        positive,
        classes[classes != positive].iloc[0],
        rules.id or "id",
        hashlib.sha256((train.to_csv() + test[names].to_csv()).encode()).hexdigest(),
    )
