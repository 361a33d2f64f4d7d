"""Find what gives the target away: a column, the id, the row order, or rows used twice."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.competition.loading import Data
from harness.records import Answers
from harness.tables.text import Text, from_pandas

# Line rows of both classes up by a column. If the column says nothing, the class changes at every
# other step; if it gives the target away, hardly ever. One sort tests a column of any type.
_MOST_CHANGES = 0.15
"""As a share of the changes that chance gives."""
_FEWEST_PER_CLASS = 12
"""With fewer rows, one column in thousands would line up by luck."""
_MOST_PER_CLASS = 2000
_MOST_NAMED = 10
_FIRST_COLUMNS = 20
_LARGEST_GROUPS = 50
"""In rows, on average. An id with fewer values, as a clinic's, is a category to learn from."""
_CORRELATION_ALLOWANCE = 10
"""Columns that go together give more equal rows than independent ones would."""


def find_leaks(data: Data) -> list[str]:
    """What a team could exploit, each in a sentence or two with the repair."""
    train_labels = np.asarray(data.split.y_train, np.int64)
    return [*_column_leaks(data.split.X_train, train_labels), *_id_leaks(data), *_shared_rows(data)]


def order_leaks(labels: NDArray[np.int64], name: str) -> list[str]:
    """`labels` are in the file's order, and -1 where there is none."""
    rows = _balanced_sample(labels)
    if not _lines_up(pd.Series(rows), labels[rows]):
        return []
    return [
        f"The row order of {name} gives the target away: its rows are grouped by class. Entries "
        "and kits get the test rows in another order, so hand out only what `harness kit` writes."
    ]


def seed_leaks(name: str) -> list[str]:
    return [
        f"With --seed, a team can repeat the draw. If ids, dates or other columns show the order "
        f"of the rows in {name}, that tells test labels. Unless you need scikit-learn's very rows, "
        "make the competition again without --seed."
    ]


def named_like_ids(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if re.search(r"(?i:^|[\W_])(?i:id)$|[a-z]I[Dd]$", name)]


def group_leaks(table: pd.DataFrame, train: NDArray[np.intp], test: NDArray[np.intp]) -> list[str]:
    """For a table that was divided by rows."""
    leaks = []
    for name in named_like_ids(table)[:_MOST_NAMED]:
        codes, values = pd.factorize(table[name])
        shared = np.count_nonzero(np.isin(codes[test], codes[train]) & (codes[test] >= 0))
        if shared and len(values) * _LARGEST_GROUPS >= len(table):
            leaks.append(
                f'{shared:,} of {len(test):,} test rows share their "{name}" with a training row. '
                "If models should be scored on new ones only, make the competition again with "
                f'--group "{name}" --drop "{name}".'
            )
    return leaks


def _balanced_sample(labels: NDArray[np.int64]) -> NDArray[np.intp]:
    """Equally many rows of each class, shuffled so that ties sort at random."""
    random = np.random.default_rng(0)
    classes = [np.flatnonzero(labels == label) for label in (0, 1)]
    size = min(_MOST_PER_CLASS, *map(len, classes))
    return random.permutation(np.concatenate([random.choice(c, size, False) for c in classes]))


def _lines_up(values: pd.Series, labels: NDArray[np.int64]) -> bool:
    per_class = len(labels) // 2
    keys = values.to_numpy() if values.dtype.kind in "iufM" else pd.factorize(values, sort=True)[0]
    changes = np.count_nonzero(np.diff(labels[np.argsort(keys)]))
    return per_class >= _FEWEST_PER_CLASS and bool(changes <= _MOST_CHANGES * per_class)


def _column_leaks(features: pd.DataFrame, labels: NDArray[np.int64]) -> Iterator[str]:
    rows = _balanced_sample(labels)
    sampled = labels[rows]
    names = [name for name, column in features.take(rows).items() if _lines_up(column, sampled)]
    for name in names[:_MOST_NAMED]:
        yield (
            f'Column "{name}" all but gives the target away. If it would not be known at the time '
            "of prediction, add it to drop under [data] in competition.toml."
        )
    if len(names) > _MOST_NAMED:
        yield f"{len(names) - _MOST_NAMED:,} more columns all but give the target away."


def _id_leaks(data: Data) -> Iterator[str]:
    labels = np.asarray(data.split.y_train, np.int64)
    if data.train_ids is not None and (
        _ids_line_up(data.train_ids, labels) or id_tells_test_labels(data)
    ):
        yield (
            f'The id "{data.id_name}" all but gives the target away. Entries never get it, but a '
            "kit would hold it: move it from id to drop under [data] in competition.toml, or give "
            "the rows new, random ids."
        )


def id_tells_test_labels(data: Data) -> bool:
    return data.answers is not None and _ids_line_up(data.test_ids, scored_labels(data.answers))


def _ids_line_up(ids: Any, labels: NDArray[np.int64]) -> bool:
    rows = _balanced_sample(labels)
    text = pd.Series(ids[rows], dtype=str)
    # An id can tell by its start, by its size as a number, or by its end.
    readings = (text, text.str.pad(40), text.str[::-1])
    return any(_lines_up(reading, labels[rows]) for reading in readings)


def scored_labels(answers: Answers) -> NDArray[np.int64]:
    """With -1 for a row that is not scored."""
    return np.where(answers.public | answers.private, answers.labels, -1)


def _shared_rows(data: Data) -> Iterator[str]:
    """Teams get the labels of the training and validation rows."""
    test_ids, test = _as_text(data.test_ids), data.split.X_test
    for part, ids, features, groups in (
        ("train", data.train_ids, data.split.X_train, data.split.groups),
        ("validation", data.validation_ids, data.split.X_validation, data.validation_groups),
    ):
        known_ids = _as_text(() if ids is None else ids)
        if shared := known_ids.filter(pc.is_in(known_ids, test_ids)).to_pylist():
            yield (
                f'Ids in both {part} and test: {len(shared):,}, such as "{min(shared)}". Unless '
                "each table numbers its rows afresh, remove those rows from one table."
            )
        if features is None:
            continue
        # A few columns mostly show already that no two rows are equal. Numbers hash quickest.
        numbers = [place for place, dtype in enumerate(test.dtypes) if dtype.kind in "ifM"]
        few = (numbers or [*range(test.shape[1])])[:_FIRST_COLUMNS]
        starts = [_row_hashes(frame.iloc[:, few]) for frame in (test, features)]
        if not starts[0].isin(starts[1]).any():
            continue
        known = _row_hashes(features)
        twins = _row_hashes(test).isin(known).sum()
        # A record that was repeated stays in its group, so what groups share is chance.
        apart = known if groups is None else known[~known.to_frame().assign(g=groups).duplicated()]
        repeated = known.isin(apart[apart.duplicated()]).sum()
        # With few distinct rows to be had, twins are as common as among the known rows. But so
        # they are where a table with repeated records was divided, which only the values can tell.
        by_chance = len(test) * (repeated + 2) / (len(known) + 2)
        if groups is None or not repeated:
            by_chance = min(by_chance, _CORRELATION_ALLOWANCE * _independent_twins(test, features))
        if twins > by_chance + 3 * np.sqrt(by_chance):
            chance = f" It may be chance: {repeated:,} rows of {part} also equal one another."
            yield (
                f"Rows in both {part} and test: {twins:,} of {len(test):,} test rows equal a row "
                f"of {part} in every feature. If they are the same records, keep each only once."
                f"{chance if repeated else ''}"
            )


def _independent_twins(test: pd.DataFrame, known: pd.DataFrame) -> float:
    """How many test rows would equal a known one, if each column's values fell at random."""
    sparse = _is_sparse(known)
    columns = [*np.flatnonzero(~sparse)[:, None], np.flatnonzero(sparse)]
    matches = np.full(len(test), float(len(known)))
    for places in filter(len, columns):
        counts = _row_hashes(known.take(places, axis=1)).value_counts(sort=False)
        own = _row_hashes(test.take(places, axis=1)).map(counts).fillna(1).to_numpy()
        # Less one, for the twin itself.
        matches *= (own - 1) / len(known)
        if matches.sum() < 1e-3:
            break
    return float(-np.expm1(-matches).sum())


def _is_sparse(features: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([isinstance(dtype, pd.SparseDtype) for dtype in features.dtypes])


def _as_text(ids: Any) -> Text:
    return from_pandas(pd.Series(ids, dtype=str))


def _row_hashes(features: pd.DataFrame) -> pd.Series:
    sparse = _is_sparse(features)
    plain = features.iloc[:, ~sparse]
    counts: Any = features.iloc[:, sparse]
    hashed = [pd.util.hash_pandas_object(plain, index=False).to_numpy()] if plain.shape[1] else []
    if counts.shape[1]:
        # One random mixture of the counts stands for them all, and keeps them sparse.
        weights = np.random.default_rng(0).random(counts.shape[1])
        hashed.append(pd.util.hash_array(counts.sparse.to_coo().tocsr() @ weights))
    return pd.Series(np.bitwise_xor.reduce(hashed))
