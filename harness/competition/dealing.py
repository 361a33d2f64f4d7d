"""The two ways in which init changes tables: dividing one, and marking private test rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.competition.answers import USAGE
from harness.competition.digests import digest, secret_key
from harness.competition.draft import Draft
from harness.competition.files import open_table, unique_ids
from harness.competition.fold_keys import group_values, number_groups
from harness.competition.init_request import InitRequest
from harness.competition.labels import UNLABELLED, label_key, resolve_classes
from harness.competition.leaks import group_leaks, order_leaks, scored_labels, seed_leaks
from harness.competition.loading import Data, read_source
from harness.errors import InputError
from harness.phrases import quoted
from harness.tables.names import find_column, match_columns
from harness.tables.text import to_pandas
from harness.tables.write import csv_bytes, text_columns


def divide(draft: Draft, request: InitRequest) -> tuple[Draft, list[str]]:
    """The divided draft, with its private rows marked, and what the table's order could tell."""
    assert request.shares
    rules, group = draft.rules.data, draft.rules.tuning.group
    whole = draft.typed[rules.train]
    with draft.faults_as_typed():
        cells = open_table(draft.files[rules.train], rules.train, rules)
        values = group_values(cells, group) if group else None
        groups = number_groups(values, np.arange(len(cells)))
        source = read_source(cells, rules)
        del cells
        table = source.frame()
        aside = match_columns(table.columns, filter(None, [rules.target, rules.id, *rules.drop]))
        target = table[aside[rules.target]]
        labels = resolve_classes(target, rules, rules.train).encode(target, rules.train)
    features = table.drop(columns=list(aside.values()))

    def content() -> bytes:
        # The labels alone would not do: those of a table sorted by class are easy to guess.
        # With ids to say whose they are, a corrected cell or a dropped column moves no row.
        naming = table[[aside[rules.id]]] if rules.id else features
        return digest(labels, secret_key((c.array for _, c in naming.items()), len(table), 0))

    draw = request.draw(content)
    labelled = np.flatnonzero(labels != UNLABELLED)
    strata = _strata(target.iloc[labelled], labels[labelled])
    drawn = draw.split(strata, request.shares, None if groups is None else groups[labelled])
    rows = {part: labelled[positions] for part, positions in drawn.items()}
    rows["train"] = np.concatenate([rows["train"], np.flatnonzero(labels == UNLABELLED)])

    files = {}
    for part in rows:
        frame = source.take(rows[part]).frame()
        if part == "train":
            text = text_columns(frame[features.columns])
        if part == "test" and request.private:
            _refuse_usage(find_column(table.columns, USAGE) is not None)
            own = None if groups is None else groups[rows[part]]
            frame = _with_usage(frame, draw.usage(labels[rows[part]], request.private, own))
        files[part] = csv_bytes(frame)

    leaks = order_leaks(labels, whole)
    if request.seed is not None and (request.stratify or leaks):
        leaks += seed_leaks(whole)
    if not group:
        others = table.drop(columns=aside[rules.id]) if rules.id else table
        leaks += group_leaks(others, labelled[drawn["train"]], rows["test"])
    return _with_parts(draft, files, text), leaks


def _with_parts(draft: Draft, parts: dict[str, bytes], text: list[str]) -> Draft:
    """With the settings by which the parts read back as the whole table did."""
    rules, divided = draft.rules.data, draft.with_tables(parts)
    own = {
        path: old.model_dump(exclude_unset=True) for path, old in divided.rules.data.file.items()
    }
    typed = dict(draft.typed)
    for part in parts:
        path = getattr(divided.rules.data, part)
        own[path] = {"decimal": "."} if rules.decimal == "," else {}
        typed[path] = f"the {part} part of {draft.typed[rules.train]}"
    divided = divided.with_settings(text=list(dict.fromkeys([*rules.text, *text])), file=own)
    return replace(divided, typed=typed)


def _strata(target: pd.Series, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """scikit-learn draws class by class in sorted order, so two classes keep their own order."""
    names = [target[labels == label].unique() for label in (0, 1)]
    if any(len(set(map(label_key, spellings))) > 1 for spellings in names):
        return labels
    negative, positive = (str(spellings[0]) for spellings in names)
    try:
        in_order = float(negative) < float(positive)
    except ValueError:
        in_order = negative < positive
    return labels if in_order else 1 - labels


def mark_private(draft: Draft, data: Data, request: InitRequest) -> tuple[Draft, Data]:
    """Adds Usage to the table that holds the test labels, and keeps its cells as spelled."""
    assert data.answers and request.private
    rules = draft.rules.data
    holder = "solution" if rules.solution else "test"
    path = getattr(rules, holder)
    with draft.faults_as_typed():
        expect = list(data.plain(data.split.X_test).columns)
        cells = open_table(draft.files[path], path, rules, expect, as_text=True)
    _refuse_usage(bool(cells.find(USAGE) or data.answers.private.any()))
    places = data.test_order
    if rules.solution and rules.id:
        places = pd.Index(to_pandas(unique_ids(cells, rules.id))).get_indexer(data.test_ids)
    labels = np.empty(len(cells), np.int64)
    labels[places] = scored_labels(data.answers)
    groups = None if data.answers.groups is None else data.answers.groups[np.argsort(places)]
    if (group := draft.rules.tuning.group) and groups is None:
        raise InputError(
            f"{draft.typed[str(rules.test)]} has no column {quoted(group)}, so --private cannot "
            "keep its groups together.\nAdd the column, or leave out --group."
        )
    # The order of the test rows stands for their features, from whose hash it comes.
    draw = request.draw(lambda: digest(labels, data.test_order))
    usage = draw.usage(labels, request.private, groups)
    table = pd.DataFrame({name: to_pandas(cells.text(name)) for name in cells.columns})
    marked = draft.with_tables({holder: csv_bytes(_with_usage(table, usage))})
    reloaded = marked.load()
    if not reloaded.split.X_test.equals(data.split.X_test):
        raise InputError(
            f"{draft.typed[path]} would not read the same once saved as CSV.\n"
            f'Add a column "{USAGE}" of Public and Private to it, and leave out --private.'
        )
    return marked, reloaded


def _refuse_usage(found: bool) -> None:
    if found:
        raise InputError(
            f'The test rows already have a column "{USAGE}", which --private would write.\n'
            "Leave out --private, or rename that column."
        )


def _with_usage(table: pd.DataFrame, usage: NDArray[np.object_]) -> pd.DataFrame:
    return pd.concat([table, pd.Series(usage, table.index, "str", USAGE)], axis=1)
