"""The tables and rules of a kit, built from what entries see and never from the answers."""

from itertools import chain
from typing import Any

import pandas as pd

from harness.competition.data_rules import DataRules
from harness.competition.loading import Data
from harness.competition.rules import Rules
from harness.tables.names import find_column, match_columns
from harness.tables.write import text_columns


def kit_tables(rules: Rules, data: Data) -> dict[str, pd.DataFrame]:
    """By the setting that names each: train, test, and perhaps validation and long."""
    split, target = data.split, data.split.target
    train = _with_ids(data, split.X_train, data.train_ids, "train")
    train = train.assign(**_fold_columns(rules, data), **{target: data.train_classes})
    if len(data.X_unlabelled):
        unlabelled = _with_ids(data, data.X_unlabelled, data.unlabelled_ids, "unlabelled")
        train = pd.concat([train, unlabelled], ignore_index=True)
    tables = {"train": train}
    if split.X_validation is not None:
        validation = _with_ids(data, split.X_validation, data.validation_ids, "validation")
        tables["validation"] = validation.assign(**{target: data.validation_classes})
    # In the order of their ids, the rows' places add nothing to what the ids say.
    test = _with_ids(data, split.X_test, data.test_ids, "test")
    tables["test"] = test.sort_values(data.id_name, ignore_index=True)
    long = data.long_rows(chain.from_iterable(table[data.id_name] for table in tables.values()))
    return tables if long is None else {**tables, "long": long}


def kit_rules(rules: Rules, data: Data, tables: dict[str, pd.DataFrame]) -> Rules:
    """The kit's files are clean, so they need no setting about how the originals are spelled."""
    long_names = ("long_id", "long_code", "long_count")
    names = list(data.plain(data.split.X_test).columns)
    # What was stated stays so: NA may be a category that only a test row has.
    text = [*match_columns(names, rules.data.text).values(), *text_columns(tables["train"][names])]
    settings = {
        **{name: f"data/{name}.csv" for name in tables},
        **dict(zip(long_names, tables.get("long", ()), strict=False)),
        "target": data.split.target,
        "positive": rules.data.positive,
        "negative": rules.data.negative,
        "id": data.id_name,
        "drop": list(_fold_columns(rules, data)),
        "text": list(dict.fromkeys(text)),
    }
    return rules.model_copy(update={"data": DataRules.model_validate(settings)})


def _with_ids(data: Data, features: pd.DataFrame, ids: Any, part: str) -> pd.DataFrame:
    named = [f"{part}-{row + 1}" for row in range(len(features))] if ids is None else ids
    return pd.concat([pd.Series(named, name=data.id_name, dtype=str), data.plain(features)], axis=1)


def _fold_columns(rules: Rules, data: Data) -> dict[str, pd.Series]:
    """A dropped column that shapes the folds goes in as bare numbers, which give the same folds."""
    present = [data.id_name, *data.split.X_train.columns]
    wanted = ((rules.tuning.group, data.split.groups), (rules.tuning.time, data.split.times))
    return {
        name: pd.Series(numbers, dtype="Int64")
        for name, numbers in wanted
        if name is not None and find_column(present, name) is None
    }
