"""Write a table so that it reads back the same."""

import csv
import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from harness.errors import InputError
from harness.tables.cells import Cells, is_text
from harness.tables.columns import Kind, infer_kind
from harness.tables.origin import Origin
from harness.tables.reading import UNSTATED
from harness.tables.text import MISSING, from_pandas, matches, without
from harness.tables.values import Column


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with ISO dates and decimal points. It needs no setting but `text_columns`."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(frame.columns)
    columns = [_cells(values) for _, values in frame.items()]
    # Arrow quotes all text or none.
    quote = any(matches(cells, r'[,"\r\n]').any() for cells in filter(is_text, columns))
    file = io.BytesIO()
    file.write(header.getvalue().encode())
    arrow_csv.write_csv(
        pa.table(columns, names=list(map(str, frame.columns))),
        file,
        arrow_csv.WriteOptions(include_header=False, quoting_style="needed" if quote else "none"),
    )
    return file.getvalue()


def text_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that the setting `text` must name, for these rows to read back as they are."""
    columns = {
        str(name): from_pandas(values)
        for name, values in frame.items()
        if isinstance(values.dtype, pd.StringDtype)
    }
    cells = Cells(Origin("", UNSTATED), columns, np.arange(len(frame)), ",")
    return [name for name in columns if not _stays_text(Column(cells, name))]


def _cells(values: "pd.Series[Any]") -> Any:
    if values.dtype.kind not in "iufM":
        return from_pandas(values)
    array = values.to_numpy()
    if values.dtype.kind == "M":
        for unit in ("datetime64[D]", "datetime64[s]"):
            if np.array_equal(coarse := array.astype(unit), array, equal_nan=True):
                return pa.array(coarse)
    return pa.array(array, from_pandas=True)


def _stays_text(column: Column) -> bool:
    try:
        kind = infer_kind(column)
    except InputError:
        return False
    return kind is Kind.TEXT and without(column.raw, MISSING).null_count == column.raw.null_count
