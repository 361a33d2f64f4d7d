"""Run jobs on a Dask cluster. Dask places and retries them; each worker confines its own."""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, Self

from harness.errors import InputError, MachineError
from harness.records import Job, Run, Split, Status
from harness.sandbox.runner import OnEvent

try:
    from distributed import Client, Future, KilledWorker
except ModuleNotFoundError as error:
    raise MachineError(
        "--scheduler needs Dask, which is not installed.\n"
        'Install it from the folder of harness itself, with: pip install ".[dask]"'
    ) from error

from harness.sandbox import cluster_worker

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30
_ATTEMPTS = 4
_LOOK_SECONDS = 2
_FEWEST_SLOTS = 64


class ClusterSandbox:
    def __init__(self, address: str, *, confine: bool, hidden: Sequence[Path] = ()) -> None:
        self._address, self._confine, self._hidden = address, confine, hidden
        self.isolation = "confined" if confine else "trusted"
        self._sending = threading.Lock()
        self._unsent: Split | None = None
        self._client = _connect(address)
        try:
            # More than the cluster can run at once, so that workers that join later find jobs.
            self.slots = max(_FEWEST_SLOTS, 2 * self._wait_for_threads())
            self._check_workers()
        except BaseException:
            self._client.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def hand(self, split: Split) -> None:
        self._unsent = split

    def run(self, job: Job, on_event: OnEvent | None = None) -> Run:
        """Events come when the job has ended, so that one that was redone sends each once."""
        run, events = pickle.loads(self._result(job))
        if run.status is Status.FAILED and run.circumstantial:
            # A node that is being shut down may kill the entry's process before the worker's.
            run, events = pickle.loads(self._result(job))
        for event in events:
            if on_event:
                on_event(event)
        assert isinstance(run, Run)
        return run

    def _result(self, job: Job) -> bytes:
        for _ in range(_ATTEMPTS):
            try:
                return self._wait(self._submit(job))
            except cluster_worker.Unfit as error:
                raise MachineError(str(error)) from error
            except (Exception, CancelledError) as error:
                if self._client.status != "running":
                    raise self._lost("its scheduler no longer answers") from error
                if isinstance(error, _NoWorkers):
                    raise
                cause = "its workers keep dying" if isinstance(error, KilledWorker) else error
        raise self._lost(str(cause))

    def _submit(self, job: Job) -> Future[bytes]:
        client = self._client
        with self._sending:
            if self._unsent is not None:
                split = pickle.dumps(self._unsent, pickle.HIGHEST_PROTOCOL)
                client.register_plugin(cluster_worker.Cleanup(client.id))
                plugin = cluster_worker.WorkerSandbox(split, self._confine, self._hidden)
                client.register_plugin(plugin, name=client.id)
                self._unsent = None
        order = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        future: Future[bytes] = client.submit(cluster_worker.run_job, client.id, order, pure=False)
        return future

    def _wait(self, future: Future[bytes]) -> bytes:
        while True:
            try:
                return future.result(_LOOK_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._wait_for_threads()

    def _wait_for_threads(self) -> int:
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise _NoWorkers(
                    f"The Dask scheduler at {self._address} has had no worker for "
                    f"{NO_WORKER_SECONDS} seconds.\nStart one with: dask worker {self._address}"
                )
            time.sleep(0.2)
        return int(threads)

    def _check_workers(self) -> None:
        """At once, so that a refusal does not depend on where the jobs happen to land."""
        answers = self._client.run(
            cluster_worker.require_fit, cluster_worker.software(), self._confine, on_error="return"
        )
        refusals = [
            str(answer)
            if isinstance(answer, cluster_worker.Unfit)
            else f"The worker at {worker} is refused, since it cannot run harness: {answer!r}\n"
            "Install the same packages there as here, or stop that worker."
            for worker, answer in sorted(answers.items())
            # One that has just died is no obstacle.
            if answer is not None and not isinstance(answer, OSError)
        ]
        if refusals:
            raise MachineError("\n".join(refusals))

    def _lost(self, cause: str) -> MachineError:
        return MachineError(
            f"The cluster at {self._address} could not run a job, which is no team's fault: "
            f"{cause}\nFinished entries are cached. Check the cluster, and run again."
        )


class _NoWorkers(MachineError):
    pass


class _ClosedOnFailure(Client):
    """A client that is left to the garbage collector can deadlock the start of the next one."""

    def start(self, **options: Any) -> Any:
        try:
            return super().start(**options)  # type: ignore[no-untyped-call]
        except BaseException:
            self.close()  # type: ignore[no-untyped-call]
            raise


def _connect(address: str) -> Any:
    """A Client, most of whose methods have no types."""
    # Dask logs tracebacks of faults that are reported here in words.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
    warnings.filterwarnings("ignore", module="distributed")
    try:
        return _ClosedOnFailure(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise MachineError(
            f"No Dask scheduler answered at {address} within {CONNECT_SECONDS} seconds.\n"
            "Check the address, or start one with: dask scheduler"
        ) from error
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f'--scheduler "{address}" cannot be used: {error}\n'
            "Give the address that dask scheduler prints, such as tcp://127.0.0.1:8786."
        ) from error
