"""Let what reading frees hold what it makes next. Fresh memory costs more than the work on it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from harness.tables.threads import in_turn

# Arrow's own allocator clears huge pages ahead of need, which doubles the cost of a single read.
pa.set_memory_pool(pa.system_memory_pool())

_CELLS_WORTH_RELEASING = 2_000_000


def release_memory() -> None:
    """What Arrow's threads have freed is otherwise kept for them, and serves nobody else."""
    pa.default_memory_pool().release_unused()


def replacing[Item, Result](
    work: Callable[[Item], Result], columns: Sequence[Item], rows: int
) -> Iterator[Result]:
    """`in_turn`, for work that frees each column."""
    # Only a few times, since each goes through all that is free.
    every = max(_CELLS_WORTH_RELEASING // max(rows, 1), len(columns) // 5, 1)
    for done, result in enumerate(in_turn(work, columns, rows), 1):
        yield result
        if not done % every:
            release_memory()


def room_for(dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """As `np.empty`, which would ask for huge pages, and so pass over the freed ones."""
    return np.ndarray(shape, dtype, pa.allocate_buffer(math.prod(shape) * np.dtype(dtype).itemsize))
