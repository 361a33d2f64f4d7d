"""Write a table so that it reads back the same."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from harness.errors import InputError
from harness.tables.cells import Cells
from harness.tables.columns import Kind, infer_kind
from harness.tables.origin import Origin
from harness.tables.reading import UNSTATED
from harness.tables.text import MISSING, as_text, from_pandas, is_text, raw_bytes, without
from harness.tables.threads import in_turn
from harness.tables.values import Column

# Arrow gives an exponent to floats from the first size on. From the second on they need it, since
# that many digits would be read as a code.
_SPELLED_OUT = (1e10, 2.0**53)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    file.writelines(csv_pieces(frame))
    return file.getvalue()


def csv_pieces(frame: pd.DataFrame) -> Iterator[bytes]:
    """UTF-8 with ISO dates and decimal points. It needs no setting but `text_columns`."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(frame.columns)
    columns = [_cells(values) for _, values in frame.items()]
    # Arrow quotes all text or none.
    texts = (raw_bytes(cells).tobytes() for cells in filter(is_text, columns))
    quote = any(mark in text for text in texts for mark in b',"\r\n')
    style = "needed" if quote else "none"
    # Blocks for threads to share: long enough to be worth a call on each column.
    rows = max(1024, 200_000 // len(columns))
    options = arrow_csv.WriteOptions(include_header=False, batch_size=rows, quoting_style=style)
    table = pa.table(columns, names=list(map(str, frame.columns)))

    def lines(block: Any) -> Any:
        arrow_csv.write_csv(block, sink := pa.BufferOutputStream(), options)
        return sink.getvalue()

    yield header.getvalue().encode()
    yield from in_turn(lines, table.to_batches(rows), frame.size)


def text_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that the setting `text` must name, for the frame to read back as it is."""
    columns = {
        str(name): from_pandas(frame[name])
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.StringDtype)
    }
    cells = Cells(Origin("", UNSTATED), columns, np.arange(len(frame)), ",")
    return [name for name in columns if not _stays_text(Column(cells, name))]


def _cells(values: pd.Series[Any]) -> Any:
    if values.dtype.kind not in "iufM":
        return from_pandas(values)
    array = values.to_numpy()
    if values.dtype.kind == "M":
        for unit in ("datetime64[D]", "datetime64[s]"):
            if np.array_equal(coarse := array.astype(unit), array, equal_nan=True):
                return pa.array(coarse)
    cells = pa.array(array, from_pandas=True)
    if array.dtype.kind == "f" and (large := (sizes := abs(array)) >= _SPELLED_OUT[0]).any():
        large &= sizes < _SPELLED_OUT[1]
        digits = as_text(repr(number).removesuffix(".0") for number in array[large].tolist())
        return pc.replace_with_mask(cells.cast(digits.type), large, digits)
    return cells


def _stays_text(column: Column) -> bool:
    try:
        kind = infer_kind(column)
    except InputError:
        return False
    return kind is Kind.TEXT and without(column.raw, MISSING).null_count == column.raw.null_count
