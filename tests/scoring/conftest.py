import numpy as np
import pytest

from harness.records import Answers, Run, Status
from harness.scoring.rank import rank_entries


class Class:
    """Synthetic test rows, and entries that know more or less about them."""

    def __init__(self, rows=1000, seed=0, private=False):
        self.random = np.random.default_rng(seed)
        self.log_odds = self.random.normal(-1.2, 1.5, rows)
        self.labels = (self.random.random(rows) < 1 / (1 + np.exp(-self.log_odds))).astype(np.int64)
        self.private = np.arange(rows) % 2 == 1 if private else np.zeros(rows, dtype=bool)

    def entry(self, noise):
        return 1 / (1 + np.exp(-self.log_odds - noise * self.random.normal(size=len(self.labels))))

    def rank(self, entries, **changes):
        runs = [
            value
            if isinstance(value, Run)
            else Run(team, Status.OK, predictions={"test": np.asarray(value)})
            for team, value in entries.items()
        ]
        settings = {
            "title": "Synthetic",
            "train_share": 0.3,
            "rank_by": "log_loss",
            "cutoff": 0.5,
            "seed": 0,
            "final": False,
            "isolation": "confined",
            "fingerprint": "abc123",
        }
        answers = Answers(self.labels, ~self.private, self.private)
        return rank_entries(runs, answers, **settings | changes)


@pytest.fixture(scope="session")
def make_class():
    return Class
