"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from harness.tables.grid import Grid
from harness.tables.header import refuse_width
from harness.tables.origin import Origin
from harness.tables.text import TEXT, tidy_cell
from harness.tables.unpack import too_large


def read_parquet(content: bytes, origin: Origin, max_bytes: int) -> Grid:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        refuse_width(file.metadata.num_columns, origin)
        if file.metadata.num_rows * file.metadata.num_columns * 2 > max_bytes:
            raise too_large(origin, max_bytes)
        table = _with_index(file.read())
    except (pa.ArrowException, OSError, ValueError) as error:
        raise origin.fault(f"cannot be read as Parquet ({error})", "Save it again") from None
    names = [tidy_cell(name) for name in table.column_names]
    columns = [_plain(*pair, origin) for pair in zip(table.columns, names, strict=True)]
    return Grid(names, columns, np.arange(1, table.num_rows + 1, dtype=np.int64))


def _with_index(table: Any) -> Any:
    """Of an index that counts, such as ids from 1, pandas saves only the name and the range."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] and index["name"] not in table.column_names:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == table.num_rows:
                return table.add_column(0, str(index["name"]), pa.array(values, pa.int64()))
    return table


def _plain(column: Any, name: str, origin: Origin) -> Any:
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column.combine_chunks()
    try:
        if pa.types.is_decimal(column.type) or pa.types.is_floating(column.type):
            # By way of its digits, so that a short float's 0.1 is the 0.1 of a CSV file.
            return column.cast(TEXT).cast(pa.float64()).combine_chunks()
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us"), safe=False)
        return column.cast(TEXT).combine_chunks()
    except pa.ArrowException:
        raise origin.fault(
            f"found {column.type}, where numbers, dates or text were expected",
            "Save the table without this column",
            column=name,
        ) from None
