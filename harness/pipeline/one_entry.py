"""The sandbox and the data of a command that works on one entry."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from harness.competition.rules import Competition
from harness.pipeline.class_runs import class_isolation
from harness.pipeline.opening import Isolation, open_sandbox, will_confine
from harness.records import Entry
from harness.sandbox.runner import Runner
lazy from harness.competition.loading import Data, load_data


@contextmanager
def open_for_entry(
    competition: Competition,
    entry: Entry,
    *,
    trust_entries: bool,
    jobs: int | None = None,
    preload: Sequence[str] = (),
) -> Iterator[tuple[Runner, Data]]:
    """In a kit the code is the team's own, and runs on any machine."""
    isolation: Isolation = "trusted" if trust_entries else "preferred"
    with open_sandbox(competition, jobs=jobs, isolation=isolation, preload=preload) as runner:
        data = load_data(competition)
        if data.answers is not None:
            # Whoever has the test labels is looking at someone else's code: refuse as `run` does.
            will_confine(class_isolation([entry], trust_entries=trust_entries))
        yield runner, data
