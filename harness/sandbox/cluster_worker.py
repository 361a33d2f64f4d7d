"""What runs on a Dask cluster: a local sandbox on each worker, for as long as the run lasts."""

import asyncio
import pickle
import platform
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Scheduler, SchedulerPlugin, Worker, WorkerPlugin, get_worker

from harness.errors import HarnessError
from harness.records import Form, Job, Run, Status
from harness.sandbox.kernel import confinement_obstacle
from harness.sandbox.local import LocalSandbox
from harness.sandbox.versions import package_versions, r_versions, source_digest

_SHOWN_DIFFERENCES = 5


class Unfit(HarnessError):
    """A worker would not give the results that the submitting machine gives."""


def software() -> dict[str, str]:
    return {
        "Python": ".".join(platform.python_version_tuple()[:2]),
        "the code of harness": source_digest("worker", "models")[:10],
        **package_versions(),
    }


def require_fit(expected: Mapping[str, str], confine: bool, dask_worker: Worker) -> None:
    _require_same(dask_worker, software(), expected)
    if confine and (obstacle := confinement_obstacle()):
        raise Unfit(
            f"{_name(dask_worker)} cannot confine entries: {obstacle}.\n"
            "Stop that worker or, if you trust every entry, add --trust-entries."
        )


def _require_same(worker: Worker, found: Mapping[str, str], expected: Mapping[str, str]) -> None:
    differences = [
        f"{name} is {found.get(name, 'missing')} there and {expected.get(name, 'missing')} here"
        for name in sorted({*found, *expected})
        if found.get(name) != expected.get(name)
    ]
    if differences:
        more = len(differences[_SHOWN_DIFFERENCES:])
        raise Unfit(
            f"{_name(worker)} is refused, since its packages differ from this machine's: "
            f"{'; '.join(differences[:_SHOWN_DIFFERENCES])}{f'; and {more} more' if more else ''}."
            "\nInstall the same versions on both, or stop that worker."
        )


def _name(worker: Worker) -> str:
    place = "" if worker.name == worker.address else f" at {worker.address}"
    return f'Worker "{worker.name}"{place}'


class WorkerSandbox(WorkerPlugin):
    """The scheduler gives a plugin to every worker once, also to one that joins or restarts."""

    def __init__(self, split: bytes, confine: bool, hidden: Sequence[Path]) -> None:
        self._split, self._confine, self._hidden = split, confine, hidden
        self._software, self._r_versions = software(), r_versions()

    def setup(self, worker: Worker) -> None:
        self._worker = worker
        self._opening = threading.Lock()
        self._sandbox: LocalSandbox | None = None

    def teardown(self, worker: Worker) -> None:
        with self._opening:
            self._split = b""
            if self._sandbox:
                self._sandbox.close()

    def run(self, job: Job) -> tuple[Run, list[Mapping[str, Any]]]:
        if job.entry.form is Form.R:
            _require_same(self._worker, r_versions(), self._r_versions)
        events: list[Mapping[str, Any]] = []
        # Dask has set one thread aside for this job.
        return self._open().run(replace(job, cores=1), events.append), events

    def _open(self) -> LocalSandbox:
        with self._opening:
            if not self._sandbox:
                require_fit(self._software, self._confine, self._worker)
                split, self._split = pickle.loads(self._split), b""
                self._sandbox = LocalSandbox(
                    slots=self._worker.state.nthreads,
                    confine=self._confine,
                    hidden=[*self._hidden, Path(self._worker.local_directory)],
                    preload=["harness.worker.tune"],
                )
                self._sandbox.hand(split)
            return self._sandbox


def run_job(sandbox: str, order: bytes) -> bytes:
    """Gives the Run and its events. Both were built here, from the entry's checked JSON."""
    plugin = get_worker().plugins[sandbox]
    assert isinstance(plugin, WorkerSandbox)
    job = pickle.loads(order)
    result = plugin.run(job)
    try:
        return pickle.dumps(result)
    except RecursionError:
        message = "the entry sent results that are nested too deeply"
        return pickle.dumps((Run(job.entry.team, Status.INVALID, message), []))


class Cleanup(SchedulerPlugin):
    """Takes the data and the sandboxes off the workers when the run's client leaves or dies."""

    def __init__(self, client: str) -> None:
        self.name = client

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.name:
            scheduler.remove_plugin(self.name)
            self._removal = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, client))
