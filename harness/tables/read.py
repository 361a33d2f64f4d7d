"""The one table reader."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from harness.tables.cells import read_cells
from harness.tables.columns import typed_columns
from harness.tables.limits import MAX_BYTES
from harness.tables.origin import Origin
from harness.tables.reading import UNSTATED, Reading
from harness.tables.text import to_pandas


def read_table(
    source: Path | bytes,
    name: str,
    reading: Reading | None = None,
    *,
    as_text: bool = False,
    expect: Sequence[str] = (),
    max_bytes: int = MAX_BYTES,
) -> pd.DataFrame:
    """A table in any format, with numbers numeric, dates datetime and the rest text.

    `name` stands for the file in messages, which offer settings only if `reading` is given.
    With `as_text`, every cell is trimmed text, and an empty one is "". A row that holds any of
    the column names in `expect` is taken for the header.
    """
    origin = Origin(name, reading or UNSTATED, adjustable=reading is not None)
    cells = read_cells(
        source, origin, expect, verbatim=None if as_text else (), max_bytes=max_bytes
    )
    if as_text:
        columns = {name: to_pandas(cells.text(name).fill_null("")) for name in cells.columns}
    else:
        columns = dict(zip(cells.columns, typed_columns(cells, {}), strict=True))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), copy=False)
