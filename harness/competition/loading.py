"""From a competition's rules to its data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.competition.answers import USAGE, read_answers, usage_column
from harness.competition.blocks import Blocks, stack
from harness.competition.data import Counts, Data, Part
from harness.competition.data_rules import DataRules
from harness.competition.digests import shuffled_order
from harness.competition.features import type_features
from harness.competition.files import labels_of, open_table, unique_ids
from harness.competition.fold_keys import (
    group_values,
    known_group_values,
    number_groups,
    time_ranks,
)
from harness.competition.labels import Classes, resolve_classes
from harness.competition.long_table import read_long_table
from harness.competition.rules import Competition
from harness.errors import InputError
from harness.phrases import quoted
from harness.records import Answers, Split
from harness.tables.cells import Cells
from harness.tables.columns import Kind, typed_columns
from harness.tables.memory import release_memory
from harness.tables.names import find_column, match_columns
from harness.tables.text import as_text

__all__ = ["Data", "load_data", "read_source"]


def load_data(competition: Competition, contents: Mapping[str, bytes] | None = None) -> Data:
    """`contents` holds any tables that are in memory already, by their names in the rules."""
    data = _load(competition, contents or {})
    release_memory()
    return data


def _load(competition: Competition, contents: Mapping[str, bytes]) -> Data:
    rules, tuning = competition.rules.data, competition.rules.tuning
    sources = {name: competition.folder / name for name in rules.files()} | dict(contents)

    def table(name: str | None, expect: Sequence[str]) -> Cells | None:
        return open_table(sources[name], name, rules, expect) if name else None

    train = open_table(sources[rules.train], rules.train, rules)
    labels = labels_of(train, train.require(rules.target, "target"))
    classes = resolve_classes(labels, rules, rules.train)
    validation = table(rules.validation, list(train.columns))
    test = table(rules.test, list(train.columns))
    tables = [cells for cells in (train, validation, test) if cells]
    names = _feature_names(tables, rules)
    training = _labelled_part(train, classes, rules, needs_id=not test)
    rows = training.labelled
    times = time_ranks(train, tuning.time, rows) if tuning.time else None
    groups = number_groups(group_values(train, tuning.group), rows) if tuning.group else None
    validation_groups = known_group_values(validation, tuning.group)
    test_groups = known_group_values(test, tuning.group)
    features, typed = type_features(tables, names)

    training = replace(training, columns=typed[0])
    counts = _counts(sources[rules.long], rules.long, rules, training) if rules.long else None
    training = replace(training, counts=counts)
    validating = None
    if validation:
        validating = _labelled_part(validation, classes, rules, needs_id=False)
        validating = replace(validating, columns=typed[1], counts=counts)
    if test:
        ids = unique_ids(test, rules.id) if rules.id else None
        testing = Part(typed[-1], ids, counts)
        answers = read_answers(
            test,
            ids,
            table(rules.solution, [USAGE]),
            classes,
            rules,
            usage_is_feature=train.find(USAGE) is not None and usage_column(train) is None,
        )
    else:
        testing, answers = Part(typed[0].take(np.arange(0)), as_text([]), counts), None
    for name, part in ((rules.validation, validating), (rules.test, testing)):
        if counts and name and part:
            counts.table.require_ids(part.ids, name)

    key = testing.secret(competition.rules.seed)
    order = shuffled_order(key, testing.size)
    shown = {"X_train": training.features(rows), "X_test": testing.features(order)}
    if validating:
        shown["X_validation"] = validating.features(validating.labelled)
    split = Split(
        shown["X_train"].frame(),
        _y(training, rules),
        shown["X_test"].frame(),
        rules.target,
        shown["X_validation"].frame() if validating else None,
        _y(validating, rules) if validating else None,
        groups,
        times,
    )
    return Data(
        split,
        _reordered(answers, order, number_groups(test_groups, order)) if answers else None,
        classes.positive_name,
        classes.negative_name,
        rules.id or _free_id_name([*train.columns, *(test.columns if test else ())]),
        {key: name for key in ("target", "id") if (name := train.find(getattr(rules, key)))},
        order,
        competition,
        features,
        training,
        validating,
        testing,
        key,
        shown,
        number_groups(validation_groups, validating.labelled) if validating else None,
    )


def read_source(cells: Cells, rules: DataRules) -> Blocks:
    """One table with all its columns, typed as `load_data` would. Non-features stay text."""
    cells.require(rules.target, "target")
    if rules.id:
        unique_ids(cells, rules.id)
    columns = typed_columns(cells, dict.fromkeys(_set_aside(cells, rules), Kind.TEXT))
    return stack(list(cells.columns), [len(cells)], ([values] for values in columns))[0]


def _set_aside(cells: Cells, rules: DataRules) -> set[str]:
    named = [rules.target, *filter(None, [rules.id]), *rules.drop]
    return {*match_columns(cells.columns, named).values(), *filter(None, [usage_column(cells)])}


def _feature_names(tables: Sequence[Cells], rules: DataRules) -> list[str]:
    train = tables[0]
    for setting, named in (("drop", rules.drop), ("text", rules.text), ("numbers", rules.numbers)):
        known = {name for cells in tables for name in match_columns(cells.columns, named)}
        for name in named:
            if name not in known:
                train.require(name, setting)
    aside = _set_aside(train, rules)
    names = [name for name in train.columns if name not in aside]
    if not names and not rules.long:
        raise train.origin.fault(
            "has no column left for a model to learn from", "Add one", "drop", "long"
        )
    # Entries use the names that the rules do, so a table in another letter case gives way.
    ruled = (rules.target, rules.id)
    model = min(tables, key=lambda cells: sum(cells.find(n) not in (n, None) for n in ruled))
    spelled = match_columns(model.columns, names)
    return [spelled.get(name, name) for name in names]


def _labelled_part(cells: Cells, classes: Classes, rules: DataRules, *, needs_id: bool) -> Part:
    """Without features so far. Only test rows must have ids, unless a long table hangs on them."""
    labels = labels_of(cells, cells.require(rules.target, "target"))
    codes = classes.encode(labels, cells.origin.name, cells.rows)
    has_ids = needs_id or rules.long or cells.find(rules.id)
    ids = unique_ids(cells, rules.id) if rules.id and has_ids else None
    part = Part(Blocks(len(cells), (), ()), ids, None, labels, codes)
    if not len(part.labelled):
        raise cells.origin.fault("has no labelled row", f"Fill in the column {quoted(labels.name)}")
    return part


def _counts(source: Path | bytes, name: str, rules: DataRules, train: Part) -> Counts:
    if rules.id is None or train.ids is None:
        raise InputError(
            f"{name} is joined to the other tables by id, but no id is named.\n"
            "Set id under [data] in competition.toml (init: --id)."
        )
    expect = list(filter(None, (rules.long_id, rules.long_code, rules.long_count)))
    cells = open_table(source, name, rules, expect, as_text=True)
    table = read_long_table(cells, rules, rules.id)
    labelled = train.ids.take(train.labelled)
    table.require_ids(labelled, rules.train)
    vocabulary = table.vocabulary(labelled)
    if clashes := set(train.columns.names).intersection(table.column_names(vocabulary)):
        raise cells.origin.fault(
            f"gives a column {quoted(min(clashes))}, which {rules.train} has already",
            "Rename one of them",
            f"drop = [{quoted(min(clashes))}]",
        )
    return Counts(table, vocabulary)


def _y(part: Part, rules: DataRules) -> pd.Series[int]:
    assert part.codes is not None
    return pd.Series(part.codes[part.labelled], name=rules.target, copy=False)


def _reordered(
    answers: Answers, order: NDArray[np.int64], groups: NDArray[np.int64] | None
) -> Answers:
    return Answers(answers.labels[order], answers.public[order], answers.private[order], groups)


def _free_id_name(taken: Sequence[str]) -> str:
    name = "id"
    while find_column(taken, name):
        name = "row_" + name
    return name
