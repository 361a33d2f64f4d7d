"""Ranking a large class, against reading its predictions and against scikit-learn's scores.

The rows and entries are synthetic.
"""

import argparse
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics as reference

from benchmarks.measure import print_table, time_call
from harness.metrics import Floats
from harness.records import Answers, Run, Status
from harness.reports.files import leaderboard_files
from harness.reports.terminal import leaderboard_text
from harness.scoring.leaderboard import Leaderboard
from harness.scoring.rank import rank_entries

CASES = [("log_loss", False), ("auc", False), ("log_loss", True), ("auc", True)]


def synthetic_class(entries: int, rows: int) -> tuple[Floats, list[Run]]:
    random = np.random.default_rng(0)
    log_odds = random.normal(-1.5, 1.0, rows)
    labels = (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(np.int64)
    runs = []
    for number, noise in enumerate(random.uniform(0.05, 1.0, entries)):
        chance = 1 / (1 + np.exp(-log_odds - noise * random.normal(size=rows)))
        runs.append(Run(f"team-{number}", Status.OK, predictions={"test": chance}))
    return labels, runs


def rank_and_report(runs: list[Run], labels: Floats, rank_by: str, final: bool) -> Leaderboard:
    private = (np.arange(len(labels)) % 2 == 1) & final
    board = rank_entries(
        runs,
        Answers(labels, ~private, private),
        title="Synthetic",
        train_share=0.22,
        rank_by=rank_by,
        cutoff=0.5,
        seed=0,
        final=final,
        isolation="confined",
        fingerprint="",
    )
    leaderboard_files(board)
    leaderboard_text(board)
    return board


def read_predictions(path: Path, times: int) -> None:
    for _ in range(times):
        pd.read_csv(path)


def scikit_learn_scores(labels: Floats, runs: list[Run]) -> dict[str, list[float]]:
    return {
        run.team: [
            reference.log_loss(labels, p),
            1 - reference.accuracy_score(labels, p > 0.5),
            reference.roc_auc_score(labels, p),
            reference.brier_score_loss(labels, p),
            1 - reference.balanced_accuracy_score(labels, p > 0.5),
        ]
        for run in runs
        for p in [run.predictions["test"]]
    }


def measure(entries: int, rows: int, path: Path) -> list[list[object]]:
    labels, runs = synthetic_class(entries, rows)
    pd.DataFrame({"probability": runs[0].predictions["test"]}).to_csv(path, index_label="id")
    peer, expected = time_call(partial(scikit_learn_scores, labels, runs))
    lines = []
    for rank_by, final in CASES:
        reading, _ = time_call(partial(read_predictions, path, entries))
        ours, board = time_call(partial(rank_and_report, runs, labels, rank_by, final))
        if not final:
            for entry in board.entries:
                found = list(vars(entry.score).values())
                np.testing.assert_allclose(found, expected[entry.team], rtol=0, atol=1e-12)
        tracemalloc.start()
        rank_and_report(runs, labels, rank_by, final)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        case = f"{entries} x {rows:,}, by {rank_by}{', final' * final}"
        lines.append([case, ours, 1000 * ours / entries, peak_mb, ours / reading, ours / peer])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes = [(20, 3000)] if parser.parse_args().quick else [(50, 33_000), (500, 33_000)]
    with tempfile.TemporaryDirectory() as folder:
        lines = [line for size in sizes for line in measure(*size, Path(folder, "entry.csv"))]
    headers = ["entries x rows", "seconds", "ms per entry", "extra MB"]
    print_table(lines, [*headers, "/ reading as CSV", "/ scikit-learn's five scores"])


if __name__ == "__main__":
    main()
