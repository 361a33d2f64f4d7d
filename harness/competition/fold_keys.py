"""The columns that [tuning] names: which rows belong together, and their order in time."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.errors import InputError, did_you_mean
from harness.phrases import quoted
from harness.tables.cells import Cells
from harness.tables.columns import Kind, convert, infer_kind, stated_kinds
from harness.tables.values import Column


def group_values(cells: Cells, name: str) -> Any:
    """Read as a feature is, so that a kit, which holds what was read, has the same groups."""
    column = Column(cells, _find(cells, name, "group"))
    stated = stated_kinds(cells).get(column.name)
    # A stray word among numbers is no fault in a column that only names groups.
    with suppress(InputError):
        return convert(column, stated or infer_kind(column), stated=stated is Kind.NUMBER)
    return convert(column, Kind.TEXT)


def known_group_values(cells: Cells | None, name: str | None) -> Any:
    """For a table that is scored, and need not have the column."""
    return group_values(cells, name) if cells and name and cells.find(name) else None


def number_groups(values: Any, rows: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """Numbered as they first appear in `rows`. A row without a group is a group of its own."""
    if values is None:
        return None
    codes, found = pd.factorize(values.take(rows))
    codes[codes < 0] = len(found) + np.arange(np.count_nonzero(codes < 0))
    return np.asarray(codes, np.int64)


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
    return np.asarray(np.unique(times, return_inverse=True)[1], np.int64)


def _find(train: Cells, name: str, setting: str) -> str:
    if found := train.find(name):
        return found
    raise InputError(
        f"{train.origin.name} has no column {quoted(name)}.{did_you_mean(name, train.columns)}\n"
        f"Set {setting} under [tuning] in competition.toml."
    )
