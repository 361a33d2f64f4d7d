"""Work on the columns of a big table side by side. Arrow and NumPy release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

_WORTH_THREADS = 100_000


def in_turn[Item, Result](
    work: Callable[[Item], Result], columns: Iterable[Item], rows: int
) -> Iterator[Result]:
    """The results in order, as they are ready. The fault that is raised is the first column's."""
    if rows < _WORTH_THREADS:
        yield from map(work, columns)
        return
    threads = min(pa.cpu_count(), 8)
    # Only a few are begun ahead, since a result takes memory until it is fetched.
    begun: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for column in columns:
            begun.append(pool.submit(work, column))
            if len(begun) > threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()


def for_each[Item, Result](
    work: Callable[[Item], Result], columns: Iterable[Item], rows: int
) -> list[Result]:
    return list(in_turn(work, columns, rows))
