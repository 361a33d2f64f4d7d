"""The half of the Gradescope autograder that has no labels: it fits one entry on the kit."""

import json
import pickle
import sys

from harness.competition.config import read_competition
from harness.errors import HarnessError
from harness.pipeline.class_runs import open_class
from harness.pipeline.fitting import run_entry


def fit() -> None:
    kit, entry, isolation = pickle.load(sys.stdin.buffer)
    competition = read_competition(kit)
    trials = competition.rules.tuning.trials
    with open_class(competition, isolation, jobs=1, trials=trials) as (runner, data):
        run = run_entry(competition, data, entry, runner, keep=False)
    reply = {name: getattr(run, name) for name in ("status", "message", "traceback", "log")}
    predicted = run.predictions["test"].tolist() if run.predictions else []
    print(json.dumps(reply | {"probabilities": dict(zip(data.test_ids, predicted, strict=False))}))


if __name__ == "__main__":
    try:
        fit()
    except HarnessError as error:
        sys.exit(str(error))
