"""A table of (id, code, count) rows, as one sparse column of counts for each code."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas._libs.sparse import IntIndex

from harness.competition.data_rules import DataRules
from harness.competition.files import codes_of, require_filled
from harness.phrases import quoted, quoted_list
from harness.tables.cells import Cells
from harness.tables.limits import MAX_CODES
from harness.tables.names import find_column
from harness.tables.origin import Origin
from harness.tables.text import MISSING_VALUE, Text, matches, to_pandas, without
from harness.tables.threads import for_each
from harness.tables.values import Column, read_numbers

_COUNT_NAME = re.compile(r"count(?!r|y)|cnt|qty|quantity|freq|times|^n($|[_ .])", re.IGNORECASE)
_SLIPS = 3


@dataclass(frozen=True)
class LongTable:
    origin: Origin
    names: tuple[str, str, str]
    """Of the id, code and count columns."""
    ids: Text
    codes: Text
    """Each id and each code once. The arrays below have one value for each row of the file."""
    id_places: NDArray[np.int32]
    code_places: NDArray[np.int32]
    counts: NDArray[np.float64]

    def vocabulary(self, train_ids: Text) -> Text:
        """The codes that these rows have, sorted."""
        used = (self._rows_of(train_ids) >= 0) & (self.counts != 0)
        codes = self.codes.filter(
            np.bincount(self.code_places[used], minlength=len(self.codes)) > 0
        )
        if len(codes) > MAX_CODES:
            raise self.origin.fault(
                f"has {len(codes):,} different codes in {quoted(self.names[1])}; "
                f"the limit is {MAX_CODES:,}",
                "Merge or leave out the rare ones",
                "long_code",
            )
        return codes.sort()

    def column_names(self, vocabulary: Text) -> list[str]:
        return [f"{self.names[1]}_{code}" for code in vocabulary.to_pylist()]

    def columns(self, ids: Text, vocabulary: Text) -> list[Any]:
        """A sparse array for each code. `ids` has no repeats."""
        rows, counts, edges = self._by_code(ids, vocabulary)
        # The public constructors take several times as long, to check each of thousands of columns.
        sparse = pd.arrays.SparseArray._simple_new  # type: ignore[attr-defined]
        index = partial(cast(Any, IntIndex), len(ids), check_integrity=False)
        dtype = pd.SparseDtype(np.float64, 0.0)
        return [sparse(counts[a:b], index(rows[a:b]), dtype) for a, b in pairwise(edges)]

    def rows(self, ids: Text) -> pd.DataFrame:
        """The rows of these ids, sorted, so that the file's order tells nothing."""
        kept = self._rows_of(ids) >= 0
        values = (
            to_pandas(self.ids.take(self.id_places[kept])),
            to_pandas(self.codes.take(self.code_places[kept])),
            counts.astype(np.int64) if ((counts := self.counts[kept]) % 1 == 0).all() else counts,
        )
        frame = pd.DataFrame(dict(zip(self.names, values, strict=True)))
        return frame.sort_values(list(self.names), ignore_index=True)

    def require_ids(self, ids: Text, name: str) -> None:
        """An id may have no rows, but not because it is spelled another way."""
        absent = ids.filter(_places(ids, self.ids) < 0)
        spare = self.ids.filter(_places(self.ids, ids) < 0) if len(absent) else absent
        respelled = absent.filter(pc.is_in(pc.ascii_ltrim(absent, "0"), pc.ascii_ltrim(spare, "0")))
        if len(respelled):
            examples = quoted_list(respelled.to_pylist(), 4)
            raise self.origin.fault(
                f"has ids of {name} with other leading zeros ({examples})",
                "Spell them alike in both files",
            )
        if len(absent) == len(ids):
            raise self.origin.fault(
                f"has none of the ids of {name} ({quoted_list(ids.to_pylist(), 4)}) in its column "
                f"{quoted(self.names[0])}",
                "Add their rows",
                "long_id",
            )

    def _by_code(self, ids: Text, vocabulary: Text) -> tuple[Any, Any, list[int]]:
        """Row and count of each cell that is not 0, and where each code's cells begin."""
        rows = self._rows_of(ids)
        kept = np.flatnonzero((rows >= 0) & (self.counts != 0))
        # Codes outside the vocabulary are -1, and so sort before the first edge.
        columns = _places(self.codes, vocabulary).astype(np.int64)
        cells = (columns << 32)[self.code_places[kept]] + rows[kept]
        order = np.argsort(cells)
        cells, counts = cells[order], self.counts[kept[order]]
        if (repeats := cells[1:] == cells[:-1]).any():
            firsts = np.flatnonzero(np.append(True, ~repeats))
            cells, counts = cells[firsts], np.add.reduceat(counts, firsts)
        edges = np.searchsorted(cells, np.arange(len(vocabulary) + 1) << 32)
        return cells.astype(np.int32), counts, edges.tolist()

    def _rows_of(self, ids: Text) -> NDArray[np.int32]:
        return _places(self.ids, ids)[self.id_places]


def read_long_table(cells: Cells, rules: DataRules, id_name: str) -> LongTable:
    id_column = cells.require(rules.long_id or id_name, "long_id")
    code, count = _roles(cells, id_column, rules)

    def encoded(column: str) -> Any:
        text = codes_of(cells, column)
        require_filled(cells, column, text, "a code" if column == code else "an id")
        return text.dictionary_encode()

    ids, codes = for_each(encoded, (id_column, code), len(cells))
    counts = _counts(cells, count) if count else np.ones(len(cells))
    return LongTable(
        cells.origin,
        (id_column, code, count or "count"),
        ids.dictionary,
        codes.dictionary,
        ids.indices.to_numpy(),
        codes.indices.to_numpy(),
        counts,
    )


def _counts(cells: Cells, name: str) -> NDArray[np.float64]:
    """A count cannot be missing or text, so the settings that say so are not offered."""
    counts = read_numbers(Column(cells, name))
    if not (sound := np.isfinite(counts)).all():
        raise cells.fault(
            int(sound.argmin()),
            name,
            "stands where a count was expected",
            "Write a number there, or delete the row",
        )
    return counts


def _places(values: Text, among: Text) -> NDArray[np.int32]:
    return np.asarray(pc.index_in(values, among).fill_null(-1).to_numpy())


def _roles(cells: Cells, id_column: str, rules: DataRules) -> tuple[str, str | None]:
    """The code and count columns. Without a count, each row counts once."""
    code = cells.require(rules.long_code, "long_code") if rules.long_code else None
    count = cells.require(rules.long_count, "long_count") if rules.long_count else None
    if not code and not count:
        rest = [name for name in cells.columns if name != id_column]
        code, count = find_column(rest, "code"), find_column(rest, "count")
    others = [name for name in cells.columns if name not in (id_column, code, count)]
    if not code and not count and len(others) == 2:
        numeric = [name for name in others if _is_numeric(cells, name)]
        likely = numeric if len(numeric) == 1 else list(filter(_COUNT_NAME.search, others))
        if len(likely) == 1:
            others.remove(count := likely[0])
    if not code and len(others) == 1:
        code = others.pop()
    if code and not count and len(others) == 1 and _is_numeric(cells, others[0]):
        count = others.pop()
    if not code or (not count and any(_is_numeric(cells, name) for name in others)):
        raise cells.origin.fault(
            f"has the columns {quoted_list(cells.columns, 8)}, and it is not clear which holds the "
            "code and which the count",
            'Name them "code" and "count"',
            'long_code = "..." with long_count = "..."',
        )
    return code, count


def _is_numeric(cells: Cells, name: str) -> bool:
    """Despite a few slips, such as "<11": they must be reported, not turn counts into codes."""
    values = without(pc.unique(cells.text(name)), MISSING_VALUE).drop_null()
    numbers = int(matches(values, r"^-?[\d.,]+(?i:e[-+]\d+)?$").sum())
    return len(values) - numbers <= min(numbers, _SLIPS)
