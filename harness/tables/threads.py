"""Work on the columns of a big table side by side. Arrow and NumPy release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_THREADS = 100_000


def for_each(work: Callable[[Item], Result], columns: Iterable[Item], rows: int) -> list[Result]:
    """In order, and the fault that is raised is the first column's."""
    if rows < _WORTH_THREADS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(work, columns))


class once(Generic[Result]):
    """A cached property. In Python 3.11, that of functools has one lock for all instances."""

    def __init__(self, make: Callable[[Any], Result]) -> None:
        self._make = make

    def __get__(self, instance: object, owner: type) -> Result:
        value = vars(instance)[self._make.__name__] = self._make(instance)
        return value
