"""What a job costs on a Dask cluster, beyond what it costs locally.

A real scheduler and two one-thread workers run on loopback, against a local sandbox with two
slots. The data is the built-in example's, which is synthetic.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil
from distributed import Client

from benchmarks.measure import print_table, time_call
from harness.competition.config import read_competition
from harness.competition.example import example_folder
from harness.competition.loading import load_data
from harness.entries.find import resolve_entry
from harness.pipeline.fitting import fit_job, require_ok, run_entry
from harness.pipeline.opening import open_sandbox
from harness.records import Entry
from harness.sandbox.runner import Runner, in_parallel

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
WORKERS, ROUNDS, TRIALS = 2, 3, 30
ENTRIES, CORES = 2000, 100
CONSTANT = b"from sklearn.dummy import DummyClassifier\ndef build(): return DummyClassifier()"


@contextmanager
def loopback_cluster() -> Iterator[tuple[str, psutil.Process]]:
    """The scheduler's address and process."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*arguments: str) -> int:
            command = [DASK, *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process.pid

        scheduler = psutil.Process(start("scheduler", "--port", "0"))
        for _ in range(WORKERS):
            start("worker", "--nthreads", "1")
        with Client(scheduler_file=str(folder / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(WORKERS, timeout=120)
        yield json.loads((folder / "scheduler.json").read_text())["address"], scheduler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    count = 20 if parser.parse_args().quick else 200
    competition = read_competition(example_folder())
    data = load_data(competition)
    job = fit_job(competition, Entry("c", "c.py", main="c.py", files={"c.py": CONSTANT}))
    boosting = resolve_entry(competition.folder, "boosting")

    def small_jobs(runner: Runner, jobs: int) -> None:
        for run in in_parallel(runner, runner.run, [job] * jobs):
            require_ok(run)

    with (
        loopback_cluster() as (address, scheduler),
        open_sandbox(competition, jobs=WORKERS, preload=["harness.worker.tune"]) as local,
        open_sandbox(competition, scheduler=address) as cluster,
    ):
        runners = {"local": local, "cluster": cluster}
        for runner in runners.values():
            runner.hand(data.split)
            small_jobs(runner, 4 * WORKERS)
        each, central = {name: [] for name in runners}, []
        for _ in range(ROUNDS):
            for name, runner in runners.items():
                before = time.process_time() + sum(scheduler.cpu_times()[:2])
                seconds, _ = time_call(lambda runner=runner: small_jobs(runner, count))
                each[name].append(seconds * WORKERS / count)
                if runner is cluster:
                    after = time.process_time() + sum(scheduler.cpu_times()[:2])
                    central.append((after - before) / count)
        tuned = [
            time_call(
                lambda runner=runner: run_entry(
                    competition, data, boosting, runner, trials=TRIALS, use_cache=False
                )
            )
            for runner in runners.values()
        ]

    (tuned_here, here), (tuned_there, there) = tuned
    if not np.array_equal(*(require_ok(run).predictions["test"] for run in (here, there))):
        sys.exit("The cluster's predictions differ from the local ones.")
    job_here, job_there = (statistics.median(each[name]) * 1000 for name in runners)
    print_table(
        [
            [
                "a job that fits a constant, ms on one core",
                job_here,
                job_there,
                job_there / job_here,
            ],
            [
                f"boosting with {TRIALS} trials, s",
                tuned_here,
                tuned_there,
                tuned_there / tuned_here,
            ],
        ],
        ["", "local", "cluster", "cluster / local"],
    )
    serial = statistics.median(central)
    print(
        f"Dask adds {job_there - job_here:.0f} ms to a job. The submitting process and the "
        f"scheduler, which more workers do not speed up, spend {serial * 1000:.1f} ms of CPU on "
        f"each.\nExtrapolated to {ENTRIES:,} such tuned entries (two jobs each) on {CORES} cores: "
        f"{ENTRIES * tuned_there / CORES:.0f} s of work on each core, while the submitting process "
        f"and the scheduler are busy for {2 * ENTRIES * serial:.0f} s."
    )


if __name__ == "__main__":
    main()
