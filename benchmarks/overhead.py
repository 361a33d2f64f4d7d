"""What harness itself costs: per entry, for its pages, and to start."""

import os
import statistics
import sys

from benchmarks.class_of_forty import entries, forget, make_competition
from benchmarks.measure import HARNESS, WORK, import_seconds, print_table, time_command

IDLE_ENTRY = """
import numpy as np

class Model:
    def fit(self, X, y):
        pass

    def predict_proba(self, X):
        return 0.1 + (X["Age"].to_numpy() % 17) / {divisor}

def build():
    return Model()
"""

PAGES = """
import sys, time, harness
from pathlib import Path
from harness.store.publish import publish
board = harness.run(sys.argv[1])
start = time.perf_counter()
from harness.reports.pages.leaderboard import leaderboard_pages
publish(Path(sys.argv[1], "pages"), leaderboard_pages(board))
Path(sys.argv[1], "seconds").write_text(str(time.perf_counter() - start))
"""


def cold_run(folder, *options):
    def once():
        forget(folder)
        return time_command([HARNESS, "run", *options], folder)

    return sorted((once() for _ in range(3)), key=lambda measure: measure.seconds)[1]


def main() -> None:
    reference = import_seconds()
    folders = {
        count: make_competition(
            WORK / f"idle-{count}",
            4000,
            {f"team{n}": IDLE_ENTRY.format(divisor=50 + n) for n in range(count)},
        )
        for count in (40, 400)
    }
    rows = []
    for jobs in sorted({1, len(os.sched_getaffinity(0))}):
        few, many = (cold_run(folder, "--jobs", str(jobs)) for folder in folders.values())
        each = (many.seconds - few.seconds) / 360
        rows.append([jobs, each * 1000, f"1/{reference / each:.0f}", few.peak_mb, many.peak_mb])
    print_table(rows, ["jobs", "ms per entry", "of the import", "MB at 40", "MB at 400"])

    forty = make_competition(WORK / "pages", 4000, entries())
    whole = cold_run(forty).seconds
    time_command([sys.executable, "-c", PAGES, forty])
    pages = float((forty / "seconds").read_text())
    helping = statistics.median(time_command([HARNESS, "--help"]).seconds for _ in range(9))
    print_table(
        [
            ["pages, with their imports", pages, "the run without them", pages / (whole - pages)],
            ["harness --help", helping, "importing scikit-learn", helping / reference],
        ],
        ["", "seconds", "beside", "share"],
    )
    print(f"Importing scikit-learn: {reference:.2f} s")


if __name__ == "__main__":
    main()
