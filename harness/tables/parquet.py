"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from harness.tables.grid import Grid
from harness.tables.header import refuse_width
from harness.tables.origin import Origin
from harness.tables.text import tidy_cell
from harness.tables.unpack import too_large


def read_parquet(content: bytes, origin: Origin, max_bytes: int) -> Grid:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        refuse_width(file.metadata.num_columns, origin)
        if file.metadata.num_rows * file.metadata.num_columns * 2 > max_bytes:
            raise too_large(origin, max_bytes)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise origin.fault(f"cannot be read as Parquet ({error})", "Save it again") from None
    names = [tidy_cell(name) for name in table.column_names]
    columns = [_plain(*pair, origin) for pair in zip(table.columns, names, strict=True)]
    return Grid(names, columns, np.arange(1, table.num_rows + 1, dtype=np.int64))


def _plain(column: Any, name: str, origin: Origin) -> Any:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.combine_chunks()
    try:
        if pa.types.is_decimal(column.type):
            return column.cast(pa.float64()).combine_chunks()
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us"), safe=False)
        return column.cast(pa.large_string()).combine_chunks()
    except pa.ArrowException:
        raise origin.fault(
            f"found {column.type}, where numbers, dates or text were expected",
            "Save the table without this column",
            column=name,
        ) from None
