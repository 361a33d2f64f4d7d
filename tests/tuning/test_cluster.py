"""A real `dask scheduler` and real `dask worker` processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from projects import LOGISTIC, make_project, model

from harness.errors import InputError, MachineError

distributed = pytest.importorskip("distributed")
from harness.sandbox import cluster as cluster_module  # noqa: E402
from harness.sandbox.cluster import ClusterSandbox  # noqa: E402

DASK = str(Path(sys.executable).with_name("dask"))
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SPACE = "def search_space(t): return {'alpha': t.suggest_float('alpha', 0.1, 1e3, log=True)}\n"


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        file = folder / "scheduler.json"
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def _start(self, name, *arguments, env=None):
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [DASK, *arguments, *QUIET],
                cwd=self.folder,
                env={**os.environ, **(env or {})},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def add_workers(self, *names, env=None):
        expected = len(self.client.nthreads()) + len(names)
        for name in names:
            self._start(name, "worker", self.address, "--name", name, "--nthreads", "1", env=env)
        until(lambda: len(self.client.nthreads()) == expected)

    def kill(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def sandbox_processes(self, name):
        """The template, its warden, and then whatever a job has started."""
        found = []
        for process in psutil.Process(self.processes[name].pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * ("harness.sandbox.template" in process.cmdline())
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close(timeout=5)
        for name in list(self.processes):
            self.kill(name)


def published(project):
    folder = project.folder / "leaderboard"
    return {name: (folder / f"leaderboard.{name}").read_bytes() for name in ("json", "csv", "md")}


def slow_class(folder):
    project = make_project(folder)
    for number in range(3):
        sleep = f"import time; time.sleep(2)  # {number}"
        project.submit(f"slow{number}", model(sleep, f"return np.full(len(X), 0.{number + 2})"))
    return project


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.add_workers("one", "two")
        yield started


def test_a_cluster_that_loses_a_worker_writes_the_local_leaderboard(cluster, tmp_path):
    project = slow_class(tmp_path / "class")
    project.submit("tuned", LOGISTIC + SPACE)
    project.submit("broken", model("1 / 0"))
    project.submit("peeking", model(f"open({str(project.folder / 'data/test.csv')!r})"))
    project.harness("run", "--trials", "5")
    local = published(project)

    with ThreadPoolExecutor() as pool:
        arguments = ("run", "--trials", "5", "--no-cache", "--scheduler", cluster.address)
        running = pool.submit(project.harness, *arguments)
        until(lambda: running.done() or len(cluster.sandbox_processes("two")) > 2)
        left_behind = cluster.sandbox_processes("two")
        cluster.kill("two")
        assert running.result().stderr == ""

    assert left_behind and published(project) == local
    failed = {team for team, result in project.results().items() if result["status"] != "ok"}
    assert failed == {"broken", "peeking"}
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in left_behind))
    until(lambda: not cluster.sandbox_processes("one"))


def test_a_worker_with_other_packages_is_refused_by_name(cluster, tmp_path):
    (tmp_path / "scikit_learn-0.1.dist-info").mkdir()
    cluster.add_workers("odd-one", env={"PYTHONPATH": str(tmp_path)})
    with pytest.raises(MachineError, match=r'"odd-one".*scikit-learn is 0\.1 there'):
        ClusterSandbox(cluster.address, confine=True)
    cluster.kill("odd-one")


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(MachineError, match=f"No Dask scheduler answered at {address}"):
            ClusterSandbox(address, confine=True)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "pigeon://127.0.0.1:1"])
def test_a_malformed_address_is_a_clear_error(address):
    with pytest.raises(InputError, match="Give the address"):
        ClusterSandbox(address, confine=True)


@pytest.mark.long
def test_a_cluster_without_workers_or_without_its_scheduler_blames_no_team(tmp_path, monkeypatch):
    project = slow_class(tmp_path / "class")
    with Cluster(tmp_path) as cluster, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(cluster_module, "NO_WORKER_SECONDS", 0.5)
        with pytest.raises(MachineError, match="has had no worker"):
            ClusterSandbox(cluster.address, confine=True)
        cluster.add_workers("one")
        running = pool.submit(project.harness, "run", "--scheduler", cluster.address, expect=2)
        until(lambda: running.done() or len(cluster.sandbox_processes("one")) > 2)
        cluster.kill("scheduler")
        complaint = running.result().stderr
    assert "no team's fault" in complaint and "Traceback" not in complaint
    assert not (project.folder / "leaderboard").exists()
