"""A competition's tables, ready for use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from harness.competition.blocks import Blocks
from harness.competition.digests import digest, keyed, opaque_ids, secret_key
from harness.competition.features import Feature, follow_features
from harness.competition.files import codes_of, open_table, unique_ids
from harness.competition.labels import UNLABELLED, one_spelling
from harness.competition.long_table import LongTable
from harness.competition.rules import Competition
from harness.records import Answers, Split
from harness.tables.text import Text, as_text, to_pandas

Ids = NDArray[np.object_]


@dataclass(frozen=True)
class Counts:
    """A long table, and the codes of it that are features."""

    table: LongTable
    vocabulary: Text


@dataclass(frozen=True)
class Part:
    """One table's rows, in their file's order."""

    columns: Blocks
    ids: Text | None
    counts: Counts | None
    labels: pd.Series[str] | None = None
    codes: NDArray[np.int64] | None = None
    """1, 0 or UNLABELLED."""

    @property
    def size(self) -> int:
        return self.columns.size

    @cached_property
    def labelled(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.codes != UNLABELLED)

    def features(self, rows: NDArray[np.int64]) -> Blocks:
        """What a model gets of these rows."""
        plain = self.columns.take(rows)
        if self.counts is None or self.ids is None:
            return plain
        table, vocabulary = self.counts.table, self.counts.vocabulary
        sparse = table.columns(self.ids.take(rows), vocabulary)
        return plain.beside(table.column_names(vocabulary), sparse)

    def ids_of(self, rows: NDArray[np.int64]) -> Ids | None:
        return None if self.ids is None else self.ids.take(rows).to_numpy(zero_copy_only=False)

    def labelled_ids(self) -> ExtensionArray | None:
        """As pandas text, which spares a Python string for each."""
        return None if self.ids is None else to_pandas(self.ids.take(self.labelled))

    def digest(self, *more: Any) -> bytes:
        return digest(*self.columns.names, *self.columns.hashes, self.ids, self.codes, *more)

    def secret(self, seed: int) -> bytes:
        columns = (
            values.astype(np.float64) if values.dtype.kind == "i" else values
            for values in self.columns.arrays()
        )
        # The ids stand for the counts, which may be all the features there are.
        return secret_key(chain(columns, [self.ids] if self.counts else []), self.size, seed)


@dataclass(frozen=True, eq=False)
class Data:
    """Only `split` may enter the sandbox. What few commands need is made on first use."""

    split: Split
    answers: Answers | None = field(repr=False)
    """None when the test rows have no labels, as in a kit."""
    positive_name: str
    negative_name: str
    id_name: str
    """The id column's name, or one for the opaque ids that no feature has."""
    spelled: Mapping[str, str]
    """The settings `target` and `id`, as the training table spells those columns."""
    test_order: NDArray[np.int64] = field(repr=False)
    """Row i of `split.X_test` is row test_order[i] of the file. Never publish it."""
    _competition: Competition = field(repr=False)
    _features: Mapping[str, Feature] = field(repr=False)
    _train: Part = field(repr=False)
    _validation: Part | None = field(repr=False)
    _test: Part = field(repr=False)
    _key: bytes = field(repr=False)
    _shown: Mapping[str, Blocks] = field(repr=False)
    """What each frame of `split` is made of, by its field's name."""
    _hashing: Lock = field(repr=False, init=False, default_factory=Lock)
    """The digests may be asked for from any thread, and share the hashes of the columns."""
    validation_groups: NDArray[np.int64] | None = field(default=None, repr=False)

    @property
    def has_ids(self) -> bool:
        return self._competition.rules.data.id is not None

    @property
    def train_share(self) -> float:
        return self.split.train_share

    @cached_property
    def test_ids(self) -> Ids:
        """Aligned with `split.X_test`; opaque where the competition has no id."""
        ids = self._test.ids_of(self.test_order)
        return opaque_ids(self._key, self._test.size) if ids is None else ids

    @cached_property
    def train_ids(self) -> ExtensionArray | None:
        return self._train.labelled_ids()

    @cached_property
    def train_classes(self) -> ExtensionArray:
        """Each training row's label as text, before it became 0 or 1."""
        return _classes(self._train)

    @cached_property
    def validation_ids(self) -> ExtensionArray | None:
        return self._validation.labelled_ids() if self._validation else None

    @cached_property
    def validation_classes(self) -> ExtensionArray | None:
        return _classes(self._validation) if self._validation else None

    @cached_property
    def X_unlabelled(self) -> pd.DataFrame:
        """The rows of the training table that have no label."""
        return self._train.features(np.flatnonzero(self._train.codes == UNLABELLED)).frame()

    @cached_property
    def unlabelled_ids(self) -> Ids | None:
        return self._train.ids_of(np.flatnonzero(self._train.codes == UNLABELLED))

    @cached_property
    def split_digest(self) -> str:
        """Of all that `split` holds, and nothing else."""
        with self._hashing:
            frames = {name: blocks.frame_digest() for name, blocks in self._shown.items()}
        return digest(*(vars(self.split) | frames).values()).hex()

    def digests(self, final: bool, *, test_labels: bool = True) -> dict[str, str]:
        """Of each file's parsed content. Unless `final`, no private label counts."""
        rules = self._competition.rules.data
        with self._hashing:
            found = dict(self._table_digests)
        if test_labels and rules.test and (answers := self.answers):
            shown = answers.public | (answers.private & final)
            labels = digest(answers.public, shown, answers.labels[shown])
            name = rules.solution or rules.test
            found[name] = digest(found.get(name), labels)
        for name in found.keys() & {rules.test, rules.solution}:
            found[name] = keyed(self._key, "digest", found[name])
        if rules.long:
            # Last, since the leaderboard's fingerprint follows this order.
            found[rules.long] = found.pop(rules.long)
        return {name: value.hex() for name, value in found.items()}

    def plain(self, X: pd.DataFrame) -> pd.DataFrame:
        """Without the long table's columns."""
        return X[list(self._features)]

    def long_rows(self, ids: Iterable[str]) -> pd.DataFrame | None:
        """The long table's id, code and count for these ids; None if there is no such table."""
        counts = self._train.counts
        return counts.table.rows(as_text(ids)) if counts else None

    def read_new_rows(self, path: Path) -> tuple[Ids | None, pd.DataFrame]:
        """Ids, where there are any, and features, both in the file's order."""
        folder, rules = self._competition.folder, self._competition.rules.data
        own = (name for name in rules.files() if (folder / name).resolve() == path.resolve())
        name = next(own, str(path))
        part = self._test if name == rules.test else self._new_part(path, name)
        rows = np.arange(part.size)
        ids = part.ids_of(rows)
        if ids is None and part.secret(self._competition.rules.seed) == self._key:
            ids = self.test_ids[np.argsort(self.test_order)]
        return ids, part.features(rows).frame()

    def split_for(self, X: pd.DataFrame) -> Split:
        """`split`, with floats for the whole numbers in which the new rows X have a gap."""
        trained = self.split.X_train.dtypes.to_dict()
        wider = {name: dtype for name, dtype in X.dtypes.items() if dtype != trained[name]}
        frames: dict[str, Any] = {
            name: frame.astype(wider)
            for name, frame in vars(self.split).items()
            if wider and isinstance(frame, pd.DataFrame)
        }
        return replace(self.split, **frames)

    def _new_part(self, path: Path, name: str) -> Part:
        rules, counts = self._competition.rules.data, self._train.counts
        cells = open_table(path, name, rules, list(self._features))
        columns = follow_features(self._features, self._train.columns, cells, rules.train)
        ids = None
        if counts:
            ids = unique_ids(cells, self.id_name)
            counts.table.require_ids(ids, name)
        elif column := cells.find(self.id_name):
            ids = codes_of(cells, column).fill_null("")
        return Part(columns, ids, counts)

    @cached_property
    def _table_digests(self) -> dict[str, bytes]:
        """But for the test labels."""
        rules, split = self._competition.rules.data, self.split
        found = {rules.train: self._train.digest(split.groups, split.times)}
        if rules.validation and self._validation:
            found[rules.validation] = self._validation.digest()
        if rules.test:
            found[rules.test] = self._test.digest()
        if rules.long and (counts := self._train.counts):
            table = counts.table
            parts = (table.ids, table.codes, table.id_places, table.code_places, table.counts)
            found[rules.long] = digest(*parts)
        return found


def _classes(part: Part) -> ExtensionArray:
    assert part.labels is not None
    return one_spelling(part.labels).take(part.labelled)
