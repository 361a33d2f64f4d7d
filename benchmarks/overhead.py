"""What harness itself costs: per entry and to start."""

import os
import statistics

from benchmarks.class_of_forty import forget, make_competition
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

    helping = statistics.median(time_command([HARNESS, "--help"]).seconds for _ in range(9))
    print(f"harness --help: {helping:.3f} s, 1/{reference / helping:.1f} of the import")
    print(f"Importing scikit-learn: {reference:.2f} s")


if __name__ == "__main__":
    main()
