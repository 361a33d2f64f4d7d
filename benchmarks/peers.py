"""Forty entries in harness, RAMP and benchopt, interleaved, and beside the floor."""

import argparse
import json
import os
import shutil
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import peer_projects
from benchmarks.class_of_forty import TARGET, entries, forget, make_competition
from benchmarks.measure import HARNESS, WORK, import_seconds, print_table, time_command

SIZES = {"small": 4000, "large": None}
COLD, CACHED = "harness", "harness, nothing changed"
BENCHOPT_CACHED = "benchopt, everything cached"


def own_seconds(data: Path, sources: dict[str, str]) -> float:
    """What the entries' fits and predictions take, one after another, on one thread."""
    train, test = (pd.read_csv(data / name) for name in ("train.csv", "test.csv"))
    X, y = train.drop(columns=TARGET), (train[TARGET] == "Yes").astype(int)
    builders = []
    for source in sources.values():
        exec(source, names := {})
        builders.append(names["build"])
    with threadpool_limits(1):
        start = time.perf_counter()
        for build in builders:
            build().fit(X, y).predict_proba(test)
        return time.perf_counter() - start


def compare(size: str, rounds: int) -> None:
    sources = entries()
    ours = make_competition(WORK / f"harness-{size}", SIZES[size], sources)
    data = ours / "data"
    ramp, benchopt = map(peer_projects.install, ("ramp-workflow==0.7.0", "benchopt==1.10.0"))
    kit = peer_projects.ramp_kit(WORK / f"ramp-{size}", data, sources)
    benchmark = peer_projects.benchopt_benchmark(WORK / f"benchopt-{size}", data, sources)

    def run_harness() -> float:
        return time_command([HARNESS, "run"], ours).seconds

    def run_harness_cold() -> float:
        forget(ours)
        return run_harness()

    def run_ramp() -> float:
        test = [ramp / "ramp-test", "--submission", "ALL", "--save-output"]
        show = [ramp / "ramp-show", "leaderboard"]
        return time_command(test, kit).seconds + time_command(show, kit).seconds

    def run_benchopt(*options: str) -> float:
        shutil.rmtree(benchmark / "outputs", ignore_errors=True)
        return time_command([benchopt / "benchopt", "run", ".", *options], benchmark).seconds

    cores = len(os.sched_getaffinity(0))
    parallel = ("-j", str(cores))
    contenders: dict[str, Callable[[], float]] = {
        COLD: run_harness_cold,
        "RAMP": run_ramp,
        "benchopt, -j 1": lambda: run_benchopt("--no-plot", "--no-cache", "-j", "1"),
        f"benchopt, -j {cores}": lambda: run_benchopt("--no-plot", "--no-cache", *parallel),
        "floor": lambda: import_seconds() + own_seconds(data, sources) / cores,
    }
    if size == "small":
        run_benchopt("--no-plot")
        contenders |= {
            f"benchopt, -j {cores}, with its report": lambda: run_benchopt(
                "--no-display", "--no-cache", *parallel
            ),
            CACHED: run_harness,
            BENCHOPT_CACHED: lambda: run_benchopt("--no-plot"),
        }
    timings = defaultdict(list)
    for _ in range(rounds):
        for name, contender in contenders.items():
            timings[name].append(contender())
    check_agreement(ours, peer_projects.ramp_scores(kit), peer_projects.benchopt_scores(benchmark))
    medians = {name: statistics.median(seconds) for name, seconds in timings.items()}
    print_table(
        [
            [
                name,
                seconds,
                f"{min(timings[name]):.2f} to {max(timings[name]):.2f}",
                seconds / medians[CACHED if name in (CACHED, BENCHOPT_CACHED) else COLD],
            ]
            for name, seconds in medians.items()
        ],
        [size, "median seconds", "range", "times harness"],
    )


def check_agreement(folder: Path, *peers: dict[str, float]) -> None:
    board = json.loads((folder / "leaderboard/leaderboard.json").read_text())
    gap = max(
        abs(row["log_loss"] - peer[row["team"]]) for row in board["entries"] for peer in peers
    )
    print(f"The largest difference in log-loss from a peer: {gap:.1e}")
    if gap > 1e-6 or board["isolation"] != "confined":
        sys.exit("The tools did not do the same work.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for chosen in options.size or SIZES:
        compare(chosen, options.rounds)
