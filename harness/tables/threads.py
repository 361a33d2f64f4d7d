"""Work on the columns of a big table side by side. Arrow and NumPy release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_THREADS = 100_000


def in_turn(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> Iterator[Result]:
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


def for_each(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> list[Result]:
    return list(in_turn(work, columns, rows))


class once(Generic[Result]):
    """A cached property. In Python 3.11, that of functools has one lock for all instances."""

    def __init__(self, make: Callable[[Any], Result]) -> None:
        self._make = make

    def __get__(self, instance: object, owner: type) -> Result:
        value = vars(instance)[self._make.__name__] = self._make(instance)
        return value
