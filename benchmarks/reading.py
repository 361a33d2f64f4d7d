"""Reading tables, beside a plain pandas.read_csv of the same files. All data are synthetic.

Each figure is the median of fresh processes, ours and pandas' in turn, without their imports.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import HARNESS, WORK, print_table, time_command
from harness.tables.read import read_table

FOLDER = WORK / "reading"

_TIMED = """
import json, sys, time
from pathlib import Path
import pandas as pd
from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.tables.read import read_table
path = Path(sys.argv[1])
{before}
start, cpu = time.perf_counter(), time.process_time()
result = {call}
print(json.dumps([time.perf_counter() - start, time.process_time() - cpu]))
"""
READ = _TIMED.format(before="", call="read_table(path, path.name)")
READ_CSV = _TIMED.format(before="", call="pd.read_csv(path)")
READ_CSV_DATES = _TIMED.format(before="", call="pd.read_csv(path, parse_dates=['booked'])")
LOAD = _TIMED.format(before="rules = read_competition(path)", call="load_data(rules)")
READ_ALL = _TIMED.format(before="", call="[read_table(file, 't') for file in path.glob('*.csv')]")
READ_ALL_CSV = _TIMED.format(before="", call="[pd.read_csv(file) for file in path.glob('*.csv')]")

LOGISTIC = """
from sklearn.linear_model import LogisticRegression

def build():
    return LogisticRegression()
"""


def mixed_table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(3e7, size=rows), "s")
    return pd.DataFrame(
        {
            "id": [f"p{number:08}" for number in range(rows)],
            "booked": moments,
            "age": random.integers(100, size=rows),
            "visits": random.poisson(2, rows),
            "town": random.choice(["São Paulo", "New York", "Leeds", "Osaka"], rows),
            "plan": random.choice(["basic", "plus", "family"], rows),
            **{f"x{place}": random.normal(size=rows).round(4) for place in range(6)},
            "income": np.where(random.random(rows) < 0.1, np.nan, random.gamma(2, 2e4, rows)).round(
                2
            ),
            "y": random.choice(["Yes", "No"], rows),
        }
    )


def compare(label: str, path: Path, ours: str, theirs: str, repeats: int) -> list[object]:
    def once(code: str) -> list[float]:
        return json.loads(subprocess.check_output([sys.executable, "-c", code, path]))

    runs = [[*once(ours), *once(theirs)] for _ in range(repeats)]
    wall, cpu, their_wall, their_cpu = map(statistics.median, zip(*runs, strict=True))
    return [label, wall, their_wall, wall / their_wall, cpu / their_cpu]


def write_repeated(path: Path, table: pd.DataFrame, megabytes: int) -> Path:
    header, body = table.to_csv(index=False).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        for _ in range(max(1, round(megabytes * 1e6 / len(body)))):
            file.write(body)
    return path


def write_competition(name: str, train: pd.DataFrame, long: pd.DataFrame | None = None) -> Path:
    folder = FOLDER / name
    (folder / "submissions").mkdir(parents=True, exist_ok=True)
    cut = len(train) * 3 // 4
    tables = {"train": train[:cut], "test": train[cut:]} | ({} if long is None else {"long": long})
    rules = ["[limits]", "memory_mb = 1024", "[data]", 'target = "y"', 'id = "id"']
    for role, table in tables.items():
        table.to_csv(folder / f"{role}.csv", index=False)
        rules.append(f'{role} = "{role}.csv"')
    (folder / "competition.toml").write_text("\n".join(rules))
    return folder


def long_competition(ids: int, codes: int, rows: int) -> Path:
    random = np.random.default_rng(0)
    who, what = np.sort(random.integers(ids, size=rows)), random.integers(codes, size=rows)
    long = pd.DataFrame(
        {"id": who + 10**9, "code": what + 90_000, "count": random.poisson(3, rows) + 1}
    )
    signal = np.bincount(who, random.normal(size=codes)[what] * long["count"], ids)
    labels = pd.DataFrame({"id": np.arange(ids) + 10**9, "y": (signal > 0).astype(int)})
    folder = write_competition("long", labels, long)
    (folder / "submissions/logistic.py").write_text(LOGISTIC)
    return folder


def main(quick: bool) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    repeats, megabytes = (1, 10) if quick else (5, 100)
    table, path = mixed_table(22_000 if quick else 110_000), FOLDER / "table.csv"
    write_repeated(path, table, 1)
    theirs = pd.read_csv(path, parse_dates=["booked"])
    pd.testing.assert_frame_equal(read_table(path, path.name), theirs)
    results = []
    for size in (megabytes, 10 * megabytes):
        write_repeated(path, table, size)
        label = f"read_table, {path.stat().st_size / 1e6:,.0f} MB"
        results.append(compare(label, path, READ, READ_CSV, repeats))
        if size == megabytes:
            label = "the same, beside read_csv with parse_dates"
            results.append(compare(label, path, READ, READ_CSV_DATES, repeats))
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3_000)).round(4)).add_prefix("x")
    write_repeated(path, wide, megabytes)
    label = f"read_table, 3,000 columns, {path.stat().st_size / 1e6:,.0f} MB"
    results.append(compare(label, path, READ, READ_CSV, repeats))
    path.unlink()
    for rows in (4_000, len(table)):
        folder = write_competition("plain", table[:rows])
        results.append(compare(f"load_data, {rows:,} rows", folder, LOAD, READ_ALL_CSV, repeats))
    folder = long_competition(36_000, 3_000, 600_000)
    label = "load_data, long table of 36,000 ids, 3,000 codes, 600,000 rows"
    results.append(compare(label, folder, LOAD, READ_ALL_CSV, repeats))
    results.append(compare("the same, beside read_table", folder, LOAD, READ_ALL, repeats))
    print_table(results, ["job", "seconds", "peer, seconds", "ratio", "ratio of CPU time"])

    run = time_command([HARNESS, "run", "--no-cache"], folder)
    entry = json.loads((folder / "leaderboard/leaderboard.json").read_text())["entries"][0]
    if entry["status"] != "ok":
        sys.exit(f"The logistic entry did not run: {entry['message']}")
    row = [
        "logistic entry on the long table, limit 1,024 MB",
        run.seconds,
        run.peak_mb,
        entry["auc"],
    ]
    print_table([row], ["harness run", "seconds", "largest process, MB", "AUC"])


if __name__ == "__main__":
    main("--quick" in sys.argv)
