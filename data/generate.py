"""Write the example's synthetic tables: python data/generate.py [FOLDER]

This file is not shipped with the package, because it can regenerate the test labels.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 2024
TRAIN_ROWS, TEST_ROWS = 4000, 2000
CLINIC_EFFECTS = {"Central": 0.0, "Harbour": 0.5, "Hillside": -0.4, "North": 0.2, "West": -0.1}


def appointments(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    age = np.clip(random.gamma(4.0, 10.5, rows), 0, 98).astype(int)
    lag = np.minimum(random.lognormal(2.0, 1.1, rows), 180).astype(int)
    day = pd.DatetimeIndex(random.choice(pd.bdate_range("2024-03-04", "2024-06-28"), rows))
    clinic = random.choice(list(CLINIC_EFFECTS), rows, p=[0.3, 0.2, 0.2, 0.15, 0.15])
    reminded = random.random(rows) < 0.45
    missed_before = np.minimum(random.negative_binomial(1, 0.62, rows), 6)
    distance = random.gamma(2.0, 3.0, rows).round(1)
    insurance = random.choice(["Public", "Private", "Self-pay"], rows, p=[0.6, 0.28, 0.12])

    log_odds = (
        -3.02
        - 0.009 * age
        + 0.42 * np.log1p(lag)
        + 0.03 * lag * ~reminded  # The interaction: a reminder matters most after a long wait.
        + 0.72 * missed_before
        + 0.04 * distance
        + 0.6 * (insurance == "Self-pay")
        + 0.4 * (day.day_of_week == 4)
        - 0.35 * reminded
        + pd.Series(clinic).map(CLINIC_EFFECTS).to_numpy()
    )
    missed = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    return pd.DataFrame(
        {
            "AppointmentID": [f"A{n:06d}" for n in random.choice(10**6, rows, replace=False)],
            "Gender": random.choice(["F", "M"], rows, p=[0.62, 0.38]),
            "Age": age,
            "ScheduledDay": day - pd.to_timedelta(lag, unit="D"),
            "AppointmentDay": day,
            "Clinic": clinic,
            "Insurance": pd.Series(insurance).mask(random.random(rows) < 0.05),
            "Reminder": np.where(reminded, "Sent", "Not sent"),
            "MissedBefore": missed_before,
            "DistanceKm": pd.Series(distance).mask(random.random(rows) < 0.04),
            # Nearly the distance again, so that there is a collinear column to find.
            "TravelMinutes": (4 + 2.5 * distance + random.normal(0, 1, rows)).round().astype(int),
            "No.show": np.where(missed, "Yes", "No"),
        }
    )


def main(folder: Path) -> None:
    table = appointments(TRAIN_ROWS + TEST_ROWS, SEED)
    for name, part in {"train": table[:TRAIN_ROWS], "test": table[TRAIN_ROWS:]}.items():
        part.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
