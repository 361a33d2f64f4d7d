"""Write a table so that it reads back the same."""

import numpy as np
import pandas as pd

from harness.errors import InputError
from harness.tables.cells import Cells
from harness.tables.columns import Kind, infer_kind
from harness.tables.origin import Origin
from harness.tables.reading import UNSTATED
from harness.tables.text import MISSING, from_pandas, without
from harness.tables.values import Column


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with ISO dates and decimal points. It needs no setting but `text_columns`."""
    return frame.to_csv(index=False, lineterminator="\n").encode()


def text_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that the setting `text` must name, for these rows to read back as they are."""
    columns = {
        str(name): from_pandas(values)
        for name, values in frame.items()
        if isinstance(values.dtype, pd.StringDtype)
    }
    cells = Cells(Origin("", UNSTATED), columns, np.arange(len(frame)), ",")
    return [name for name in columns if not _stays_text(Column(cells, name))]


def _stays_text(column: Column) -> bool:
    try:
        kind = infer_kind(column)
    except InputError:
        return False
    return kind is Kind.TEXT and without(column.raw, MISSING).null_count == column.raw.null_count
