"""Forward selection by AIC on the credit table, against a loop of statsmodels fits."""

import argparse
import statistics

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.measure import print_table, real_data, time_call
from harness.models import ForwardSelect

TARGET = "default payment next month"


def statsmodels_loop(X: pd.DataFrame, y: np.ndarray) -> list[str]:
    # Plain arrays, which statsmodels fits faster than frames.
    design = np.column_stack([np.ones(len(X)), X.to_numpy(dtype=float)])

    def aic(columns: list[int]) -> float:
        return float(sm.Logit(y, design[:, columns]).fit(disp=0).aic)

    chosen, best = [0], aic([0])
    while rest := [column for column in range(design.shape[1]) if column not in chosen]:
        lowest, column = min((aic([*chosen, column]), column) for column in rest)
        if lowest >= best:
            break
        chosen, best = [*chosen, column], lowest
    return [X.columns[column - 1] for column in chosen[1:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, on 3,000 rows")
    quick = parser.parse_args().quick
    path = real_data() / "credit/default of credit card clients.xlsx"
    table = pd.read_excel(path, header=1, engine="calamine", nrows=3000 if quick else None)
    X, y = table.drop(columns=["ID", TARGET]), table[TARGET].to_numpy()

    peer_times, our_times = [], []
    for _ in range(1 if quick else 3):
        peer_seconds, expected = time_call(lambda: statsmodels_loop(X, y))
        our_seconds, chosen = time_call(lambda: ForwardSelect().fit(X, y).selected_)
        if chosen != expected:
            raise SystemExit(f"The choices differ:\n{chosen}\n{expected}")
        peer_times.append(peer_seconds)
        our_times.append(our_seconds)
    peer, ours = statistics.median(peer_times), statistics.median(our_times)
    print_table(
        [[f"{len(X):,} x {X.shape[1]}", len(chosen), peer, ours, peer / ours]],
        ["table", "chosen, in the same order", "statsmodels loop, s", "ForwardSelect, s", "ratio"],
    )


if __name__ == "__main__":
    main()
