"""Choose and open the sandbox for a competition."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from harness.competition.rules import Competition
from harness.errors import MachineError
from harness.sandbox.environment import PACKAGE
from harness.sandbox.kernel import confinement_obstacle
from harness.sandbox.runner import Runner
from harness.sandbox.template_process import head_start
lazy from harness.sandbox.cluster import ClusterSandbox
lazy from harness.sandbox.local import LocalSandbox

Isolation = Literal["required", "preferred", "trusted"]


def will_confine(isolation: Isolation, scheduler: str | None = None) -> bool:
    """On a cluster the workers' kernels decide, and they are asked when they join."""
    if isolation == "trusted":
        return False
    if scheduler or not (obstacle := confinement_obstacle()):
        return True
    if isolation == "preferred":
        return False
    raise MachineError(
        f"Entries cannot be confined on this machine: {obstacle}.\n"
        "Unconfined, an entry could read the test labels or change your files.\n"
        "Use a Linux machine that can confine them or, if you trust every entry, "
        "add --trust-entries. A leaderboard made that way says so."
    )


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _hidden_paths(competition: Competition) -> list[Path]:
    # Named one by one as well, since any of them may be a link to somewhere readable.
    inside = ["data", "server", "tuning", "grades", *competition.rules.data.files()]
    return [
        competition.folder,
        competition.submissions,
        competition.cache,
        competition.logs,
        competition.published(final=True),
        *(competition.folder / name for name in inside),
        PACKAGE / "example",
    ]


@contextmanager
def open_sandbox(
    competition: Competition,
    *,
    jobs: int | None = None,
    isolation: Isolation = "required",
    scheduler: str | None = None,
    preload: Sequence[str] = (),
) -> Iterator[Runner]:
    """Enter this before reading tables, so that the template warms meanwhile."""
    confine, hidden = will_confine(isolation, scheduler), _hidden_paths(competition)
    if scheduler:
        with ClusterSandbox(scheduler, confine=confine, hidden=hidden) as cluster:
            yield cluster
    else:
        with head_start():
            slots = jobs or _usable_cores()
            local = LocalSandbox(slots=slots, confine=confine, hidden=hidden, preload=preload)
        with local:
            yield local
