"""The columns that [tuning] names: which rows belong together, and their order in time."""

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError, did_you_mean
from harness.phrases import quoted
from harness.tables.cells import Cells
from harness.tables.columns import Kind, convert, infer_kind
from harness.tables.text import MISSING, Text, without
from harness.tables.values import Column


def group_codes(cells: Cells, name: str, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    text = cells.text(_find(cells, name, "group")).take(rows)
    return number_groups(without(text, cells.origin.missing))


def number_groups(text: Text) -> NDArray[np.int64]:
    """Numbered as they first appear. A row without a group is a group of its own."""
    text = without(text, MISSING)
    encoded = text.dictionary_encode()
    codes = np.array(encoded.indices.fill_null(-1).to_numpy(), np.int64)
    codes[codes < 0] = len(encoded.dictionary) + np.arange(text.null_count)
    return codes


def known_groups(
    cells: Cells | None, name: str | None, rows: NDArray[np.int64]
) -> NDArray[np.int64] | None:
    """For a table that is scored, and need not have the column."""
    return group_codes(cells, name, rows) if cells and name and cells.find(name) else None


def time_ranks(train: Cells, name: str, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    column = Column(train, _find(train, name, "time"))
    kind = Kind.DATE if infer_kind(column) is Kind.DATE else Kind.NUMBER
    if kind is Kind.NUMBER and column.plain is None and infer_kind(column) is Kind.TEXT:
        raise InputError(
            f"{train.origin.name}, column {quoted(column.name)} holds text, which has no order in "
            "time.\nSet time under [tuning] in competition.toml to a column of dates or numbers."
        )
    times = convert(column, kind)[rows]
    if (gaps := np.isnan(times)).any():
        raise train.fault(
            int(rows[gaps.argmax()]),
            column.name,
            "gives this row no place in time",
            "Fill it in, or remove time under [tuning] in competition.toml",
        )
    return np.unique(times, return_inverse=True)[1].astype(np.int64)


def _find(train: Cells, name: str, setting: str) -> str:
    if found := train.find(name):
        return found
    raise InputError(
        f"{train.origin.name} has no column {quoted(name)}.{did_you_mean(name, train.columns)}\n"
        f"Set {setting} under [tuning] in competition.toml."
    )
