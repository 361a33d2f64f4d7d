"""Typed columns, laid out as pandas holds them, so that a frame of them costs no copy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]

from harness.competition.digests import Hashed, array_digests, digest
from harness.tables.memory import room_for
from harness.tables.threads import for_each

# A few long columns gain nothing from sharing a block. Past 100 blocks, pandas warns of them.
_LONG, _FEW = 100_000, 50


@dataclass(frozen=True, eq=False)
class Blocks:
    size: int
    names: Sequence[str]
    blocks: Sequence[tuple[Any, Sequence[int]]]
    """Each with its columns' places in `names`: 2D NumPy arrays with a row for each column, and a
    pandas array for each column of text or of sparse counts."""

    def arrays(self) -> list[Any]:
        """One for each name."""
        found: list[Any] = [None] * len(self.names)
        for block, places in self.blocks:
            for place, values in zip(places, block if block.ndim == 2 else [block], strict=True):
                found[place] = values
        return found

    def take(self, rows: NDArray[np.int64]) -> Blocks:
        if len(rows) == self.size and (rows[1:] > rows[:-1]).all():
            return self

        def taken(part: tuple[Any, Sequence[int]]) -> tuple[Any, Sequence[int]]:
            block, places = part
            if block.ndim == 1:
                return block.take(rows), places
            # Any other mode would go through a buffer as large.
            room = room_for(block.dtype, len(block), len(rows))
            return block.take(rows, axis=1, out=room, mode="clip"), places

        return Blocks(len(rows), self.names, for_each(taken, self.blocks, len(rows)))

    def beside(self, names: Sequence[str], arrays: Iterable[Any]) -> Blocks:
        """With these pandas arrays as further columns."""
        more = [(values, [place]) for place, values in enumerate(arrays, len(self.names))]
        return Blocks(self.size, [*self.names, *names], [*self.blocks, *more])

    def frame(self) -> pd.DataFrame:
        """It shares their memory."""
        frame: pd.DataFrame = create_dataframe_from_blocks(
            [(block, np.array(places)) for block, places in self.blocks],
            pd.RangeIndex(self.size),
            pd.Index(self.names),
        )
        return frame

    @cached_property
    def hashes(self) -> list[Hashed]:
        """One for each name."""
        return array_digests(self.arrays(), self.size)

    def frame_digest(self) -> Hashed:
        dtypes = [""] * len(self.names)
        for block, places in self.blocks:
            spelled = str(block.dtype)
            for place in places:
                dtypes[place] = spelled
        layout = digest(self.size, len(self.names), *self.names, *dtypes)
        return Hashed(layout + digest(*self.hashes))


def stack(
    names: Sequence[str], sizes: Sequence[int], columns: Iterable[Sequence[Any]]
) -> list[Blocks]:
    """Blocks for several tables. `columns` gives each column's values in all of them, of one dtype.

    Each is copied as it comes, so that its memory can serve the next.
    """
    apart = sum(sizes) >= _LONG and len(names) <= _FEW
    shared: dict[Any, tuple[list[Any], list[int]]] = {}
    single: list[tuple[Sequence[Any], list[int]]] = []
    for place, parts in enumerate(columns):
        if not isinstance(parts[0], np.ndarray):
            single.append((parts, [place]))
            continue
        if apart:
            single.append(([values[None] for values in parts], [place]))
            continue
        if (dtype := parts[0].dtype) not in shared:
            # Room for all that may follow: what is never written to takes no memory.
            shared[dtype] = [room_for(dtype, len(names) - place, size) for size in sizes], []
        blocks, places = shared[dtype]
        for block, values in zip(blocks, parts, strict=True):
            block[len(places)] = values
        places.append(place)
    every = [([block[: len(at)] for block in blocks], at) for blocks, at in shared.values()]
    return [
        Blocks(size, names, [(blocks[table], places) for blocks, places in (*every, *single)])
        for table, size in enumerate(sizes)
    ]
