"""What runs jobs, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol

lazy from joblib import Parallel, delayed

from harness.records import Job, Run, Split

type OnEvent = Callable[[Mapping[str, Any]], None]


class Runner(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs can run at once."""

    @property
    def isolation(self) -> str:
        """Either "confined" or "trusted"."""

    def hand(self, split: Split) -> None:
        """Gives the data that every later job sees. Called once."""

    def run(self, job: Job, on_event: OnEvent | None = None) -> Run:
        """Blocks until the job has ended. Safe to call from several threads."""


def in_parallel[Item, Result](
    runner: Runner,
    function: Callable[[Item], Result],
    items: Iterable[Item],
    meanwhile: Callable[[], None] = lambda: None,
) -> Iterator[Result]:
    """Results in the order in which they finish. Threads suffice: each only waits for a process."""
    parallel = Parallel(
        runner.slots, backend="threading", return_as="generator_unordered", batch_size=1
    )
    results = parallel(delayed(function)(item) for item in items)
    try:
        meanwhile()
    except BaseException as error:
        # Otherwise joblib would go on starting jobs.
        results.throw(error)
    yield from results
