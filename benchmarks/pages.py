"""What the pages add to a run, on the example's synthetic data.

A fresh process does all that a run does for its pages: import Jinja2, compile the templates, fill
them in and write the folder. That time is set against a whole `harness run --no-cache`.
"""

import argparse
import pickle
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import harness
from benchmarks.measure import HARNESS, WORK, print_table, time_command
from harness.scoring.leaderboard import Leaderboard

ENTRY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from harness.models import Preprocessor

def build():
    return make_pipeline(Preprocessor(), LogisticRegression(alpha={alpha}))
"""
WRITE_PAGES = """
import pathlib, pickle, sys, time
import harness.reports.terminal
from harness.store.publish import publish
board = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
from harness.reports.pages.leaderboard import leaderboard_pages
publish(pathlib.Path(sys.argv[1]), leaderboard_pages(board))
print(time.perf_counter() - start)
"""


def page_seconds(board: Leaderboard, folder: Path) -> float:
    argv = [sys.executable, "-c", WRITE_PAGES, str(folder)]
    return float(subprocess.check_output(argv, input=pickle.dumps(board)))


def repeated(board: Leaderboard, teams: int) -> Leaderboard:
    copies = islice(cycle(board.entries), teams - len(board.entries))
    more = (replace(entry, team=f"copy {at}") for at, entry in enumerate(copies))
    return replace(board, entries=(*board.entries, *more))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    teams, repeats = (4, 1) if parser.parse_args().quick else (40, 5)

    folder, alone = WORK / "pages", WORK / "pages/alone"
    shutil.rmtree(folder, ignore_errors=True)
    time_command([HARNESS, "init", folder, "--example"])
    for example in (folder / "submissions").glob("*.py"):
        example.unlink()
    for team in range(teams):
        (folder / f"submissions/team{team}.py").write_text(ENTRY.format(alpha=1000 / 1.3**team))
    board = harness.run(folder)

    runs, pages = [], []
    for _ in range(repeats):
        runs.append(time_command([HARNESS, "run", "--no-cache"], folder).seconds)
        pages.append(page_seconds(board, alone))
    for name in ("index.html", "team.html"):
        assert (alone / name).read_bytes() == (folder / "leaderboard" / name).read_bytes()
    run, page = statistics.median(runs), statistics.median(pages)
    print_table(
        [[teams, run, page, f"{page / (run - page):.1%}"]],
        ["Entries", "Run, s", "Its pages, s", "Pages add"],
    )

    rows = []
    for size in (500, 1000):
        seconds = page_seconds(repeated(board, size), alone)
        sizes = [(alone / name).stat().st_size / 1e6 for name in ("index.html", "team.html")]
        rows.append([size, seconds, *sizes])
    print_table(rows, ["Teams", "Pages, s", "index.html, MB", "team.html, MB"])


if __name__ == "__main__":
    main()
