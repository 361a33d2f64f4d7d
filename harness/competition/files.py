"""Open the files that [data] names, each with its own reading settings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from harness.competition.data_rules import DataRules
from harness.phrases import quoted
from harness.tables.cells import Cells, read_cells
from harness.tables.origin import Origin
from harness.tables.text import Text, flags, matches, surely_distinct, to_pandas


def open_table(
    source: Path | bytes,
    name: str,
    rules: DataRules,
    expect: Sequence[str] = (),
    *,
    as_text: bool = False,
) -> Cells:
    origin = Origin(name, rules.reading(name), leading=name == rules.train)
    named = [rules.target, *filter(None, [rules.id]), *rules.drop]
    verbatim = None if as_text else named
    cells = read_cells(source, origin, [*named, *expect], verbatim=verbatim, optional=rules.target)
    if not len(cells):
        raise origin.fault("has a header but no rows", "Save or export the table again")
    return cells


def labels_of(cells: Cells, column: str) -> pd.Series[str]:
    return pd.Series(to_pandas(cells.text(column)), name=column)


def codes_of(cells: Cells, column: str) -> Text:
    """Ids or codes. A program that took them all for decimals has written 12 as 12.0."""
    text = cells.text(column)
    whole = r"^\d+[.,]0$"
    if matches(text[:1], whole).all() and matches(text.drop_null(), whole).all():
        return pc.utf8_slice_codeunits(text, 0, -2)
    return text


def require_filled(cells: Cells, column: str, text: Text, what: str) -> None:
    if text.null_count:
        index = int(flags(text.is_null()).argmax())
        raise cells.fault(
            index, column, f"stands where {what} was expected", "Fill or delete the row"
        )


def unique_ids(cells: Cells, id_name: str) -> Text:
    column = cells.require(id_name, "id")
    ids = codes_of(cells, column)
    require_filled(cells, column, ids, "an id")
    if surely_distinct(ids):
        return ids
    places = ids.dictionary_encode().indices.to_numpy()
    repeats = np.flatnonzero(places != np.arange(len(places)))
    if len(repeats):
        index = int(repeats[0])
        raise cells.fault(
            index,
            column,
            f"is repeated from row {cells.rows[places[index]]}, but an id must be unique",
            "Give each row its own id",
            "id to another column",
            f"drop = [{quoted(column)}] in its place",
        )
    return ids
