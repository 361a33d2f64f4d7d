"""What each format's parser hands on: the cells below the header, column by column."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.tables.header import Row
from harness.tables.memory import replacing
from harness.tables.text import as_text, is_text

_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class Grid:
    names: list[str]
    columns: list[Any]
    """Arrow arrays of text, or of numbers or times that the parser has read already. Any of them
    may be in pieces."""
    rows: NDArray[np.int64]
    """Each row's number in the file."""
    separator: str = ""

    def join_text(self) -> None:
        """Each in place of its pieces. Numbers stay in pieces until they are copied to NumPy."""
        places = [
            place
            for place, column in enumerate(self.columns)
            if is_text(column) and isinstance(column, pa.ChunkedArray)
        ]
        joined = replacing(
            lambda place: self.columns[place].combine_chunks(), places, len(self.rows)
        )
        for place, text in zip(places, joined, strict=True):
            self.columns[place] = text


def grid_of_rows(names: list[str], rows: Iterable[Row], separator: str = "") -> Grid:
    """Rows are turned a batch at a time, since Python's strings take many times the room."""
    parts = [[as_text([])] for _ in names]
    numbers: list[int] = []
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH_CELLS // len(names))):
        numbers += [row.number for row in batch]
        for part, cells in zip(parts, zip(*(row.cells for row in batch), strict=True), strict=True):
            part.append(as_text(cells))
    columns = [pa.concat_arrays(part) for part in parts]
    return Grid(names, columns, np.array(numbers, np.int64), separator)
