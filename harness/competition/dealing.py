"""The two ways in which init changes tables: dividing one, and marking private test rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.competition.answers import USAGE
from harness.competition.digests import digest, shuffled_order
from harness.competition.draft import Draft
from harness.competition.files import open_table, unique_ids
from harness.competition.labels import UNLABELLED, label_key, resolve_classes
from harness.competition.leaks import draw_leak, order_clue, order_leaks, scored_labels
from harness.competition.loading import Data, read_source
from harness.competition.splitting import Shares, draw_usage, split_rows
from harness.errors import InputError
from harness.tables.names import match_columns
from harness.tables.text import to_pandas
from harness.tables.write import csv_bytes, text_columns


def divide(
    draft: Draft, shares: Shares, *, stratify: bool, seed_given: bool
) -> tuple[Draft, list[str]]:
    """The divided draft, and what its table's order could tell."""
    rules = draft.rules.data
    whole = draft.typed[rules.train]
    with draft.staged() as folder:
        table = read_source(folder / rules.train, rules.train, rules)
        target = table[match_columns(table.columns, [rules.target])[rules.target]]
        labels = resolve_classes(target, rules, rules.train).encode(target, rules.train)
    labelled = np.flatnonzero(labels != UNLABELLED)
    aside = match_columns(table.columns, filter(None, [rules.target, rules.id, *rules.drop]))
    withheld = [column for name, column in aside.items() if name != rules.id]
    leaks = order_leaks(labels, whole)
    if stratify and (clue := order_clue(table.drop(columns=withheld).iloc[labelled])):
        leaks.append(draw_leak(clue, whole, seed_given=seed_given))
        if not seed_given:
            # Keyed on the labels: the same table gives the same split, and no team can repeat it.
            labelled = labelled[shuffled_order(digest(labels), len(labelled))]
    strata = _strata(target.iloc[labelled], labels[labelled])
    drawn = split_rows(strata, shares, draft.rules.seed, stratify=stratify)
    rows = {part: labelled[positions] for part, positions in drawn.items()}
    rows["train"] = np.concatenate([rows["train"], np.flatnonzero(labels == UNLABELLED)])

    features = table.drop(columns=list(aside.values())).iloc[rows["train"]]
    text = list(dict.fromkeys([*rules.text, *text_columns(features)]))
    divided = draft.with_tables({part: csv_bytes(table.iloc[rows[part]]) for part in rows})
    own = {
        path: own.model_dump(exclude_unset=True) for path, own in divided.rules.data.file.items()
    }
    for part in rows:
        path = getattr(divided.rules.data, part)
        own[path] = {"decimal": "."} if rules.decimal == "," else {}
    named = {getattr(divided.rules.data, part): f"the {part} part of {whole}" for part in rows}
    divided = replace(divided.with_settings(text=text, file=own), typed={**draft.typed, **named})
    return divided, leaks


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


def mark_private(draft: Draft, data: Data, share: float, *, stratify: bool) -> tuple[Draft, Data]:
    """Adds Usage to the table that holds the test labels, and keeps its cells as spelled."""
    assert data.answers is not None
    rules = draft.rules.data
    holder = "solution" if rules.solution else "test"
    path = getattr(rules, holder)
    with draft.staged() as folder:
        cells = open_table(folder / path, path, rules, list(data.plain(data.split.X_test).columns))
        if cells.find(USAGE) or data.answers.private.any():
            raise InputError(
                f'The test rows already have a column "{USAGE}", which --private would write.\n'
                "Leave out --private, or rename that column."
            )
    places = data.test_order
    if rules.solution and rules.id:
        places = pd.Index(to_pandas(unique_ids(cells, rules.id))).get_indexer(data.test_ids)
    labels = np.empty(len(cells), np.int64)
    labels[places] = scored_labels(data.answers)
    table = pd.DataFrame({name: to_pandas(cells.text(name)) for name in cells.columns})
    table[USAGE] = draw_usage(labels, share, draft.rules.seed, stratify=stratify)
    marked = draft.with_tables({holder: csv_bytes(table)})
    reloaded = marked.load()
    if reloaded.split_digest != data.split_digest:
        raise InputError(
            f"{draft.typed[path]} would not read the same once saved as CSV.\n"
            f'Add a column "{USAGE}" of Public and Private to it, and leave out --private.'
        )
    return marked, reloaded
