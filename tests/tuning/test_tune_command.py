import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import numpy as np
import optuna
import pytest
from projects import HARNESS, make_project

from harness.analysis.search_summary import summarise_search
from harness.errors import InputError
from harness.store.study import open_study
from harness.worker.tuning.trial import DEFAULTS, Trial

ENTRY = """
import time
import numpy as np

class Model:
    def __init__(self, slope): self.slope = slope
    def fit(self, X, y): time.sleep(0.04)
    def predict_proba(self, X): return 1 / (1 + np.exp(0.7 * X["b"] - self.slope * X["a"]))

def build(slope=0.0, idle=None):
    return Model(slope)

def search_space(trial):
    idle = trial.suggest_categorical("idle", [(1, 2), None])
    return {"slope": trial.suggest_float("slope", -2, 3), "idle": idle}
"""
UNIT = optuna.distributions.distribution_to_json(optuna.distributions.FloatDistribution(0, 1))


def saved_trials(project):
    for path in project.folder.glob("tuning/*.db"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
            return database.execute("select count(*) from trials").fetchone()[0]
    return 0


def interrupt(project, how, after):
    command = [*HARNESS, "tune", "ada", "--trials", "500", "--jobs", "1"]
    with subprocess.Popen(
        command,
        cwd=project.folder,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits SIGINT as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as tune:
        while (seen := saved_trials(project)) < after and tune.poll() is None:
            time.sleep(0.02)
        tune.send_signal(how)
        return seen, tune.communicate(timeout=60)[1]


def load(path):
    return optuna.load_study(study_name=None, storage=f"sqlite:///{path}")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("tune"))
    project.add_rules('[scoring]\nrank_by = "auc"\n[tuning]\ntrials = 24')
    project.submit("ada", ENTRY)
    seen, complaint = interrupt(project, signal.SIGINT, after=3)
    output = project.harness("tune", "submissions/ada.py").stdout
    return project, seen, complaint, output


def test_an_interrupted_tune_goes_on_from_its_finished_trials(tuned):
    _, seen, complaint, output = tuned
    assert "Finished trials are saved" in complaint and "Traceback" not in complaint
    assert int(re.search(r"Went on from (\d+) saved", output)[1]) >= seen >= 3


def test_tune_prints_both_scores_and_a_line_that_matches_its_standard_study(tuned):
    project, _, _, output = tuned
    study = load(project.folder / re.search(r"Study: (.*)", output)[1])
    assert len(study.trials) == 24 and study.direction.name == "MAXIMIZE"
    default, best = (float(re.search(rf"{row} +(\S+)", output)[1]) for row in ("default", "tuned"))
    assert default < best == pytest.approx(study.best_value, abs=1e-5)
    pasted = eval(re.search(r"build\(.*", output)[0], {"build": dict})
    assert pasted["slope"] == study.best_params["slope"]
    assert (project.folder / re.search(r"Page: +(.*)", output)[1]).is_file()


def test_run_finds_the_parameters_that_a_resumed_tune_found(tuned):
    project, _, _, output = tuned
    project.harness("run", "--jobs", "3")
    found = project.results()["ada"]["params"]
    assert f"slope={found['slope']!r}," in output
    assert repr(found["slope"]) in (project.folder / "leaderboard/manifest.json").read_text()


def test_a_changed_entry_starts_a_new_study_and_keeps_the_old_one(tuned):
    project = tuned[0]
    project.write("draft/ada.py", ENTRY.replace("0.7", "0.7 / 0 * None"))
    failed = project.harness("tune", "draft/ada.py", "--trials", "2", expect=1)
    assert "Every trial failed" in failed.stderr and "ZeroDivisionError" in failed.stderr
    assert sorted(len(load(path).trials) for path in project.folder.glob("tuning/*.db")) == [2, 24]


def test_a_helper_named_resource_does_not_stop_a_search(project):
    project.write("submissions/ada/resource.py", "SLOPE = 1")
    project.write("submissions/ada/model.py", "from resource import SLOPE" + ENTRY)
    project.harness("tune", "ada", "--trials", "2")
    with closing(sqlite3.connect(next(project.folder.glob("tuning/*.db")))) as study:
        states = {state for (state,) in study.execute("select state from trials")}
    assert "COMPLETE" in states and "FAIL" not in states


def test_an_entry_without_a_space_is_shown_how_to_add_one(project):
    project.submit("ada", "def build(): ...")
    assert "def search_space(trial):" in project.harness("tune", "ada", expect=2).stderr


@pytest.mark.long
def test_many_kills_lose_no_trial_and_change_no_result(tmp_path):
    killed, calm = (make_project(tmp_path / name) for name in ("killed", "calm"))
    for project in (killed, calm):
        project.submit("ada", ENTRY)
    for after in range(1, 30, 6):
        seen, _ = interrupt(killed, signal.SIGKILL, after)
        assert saved_trials(killed) >= seen >= after
    outputs = [
        project.harness("tune", "ada", "--trials", "40").stdout for project in (killed, calm)
    ]
    assert outputs[0].split("\n", 1)[1] == outputs[1]


def test_a_study_reads_back_as_written_under_an_awkward_name(tmp_path):
    path = tmp_path / "50% é?#.db"
    trials = [
        Trial(DEFAULTS, message="no defaults"),
        Trial(0, {"x": 0.1 + 0.2}, {"x": UNIT}, {"x": [1]}, "build()", "complete", 0.3, 5),
        Trial(1, {"x": 1 / 3}, {"x": UNIT}, state="stopped", loss=0.4, folds=1),
        Trial(2, message="raised"),
    ]
    with open_study(path, "ada", "auc") as study:
        for trial in trials:
            study.add(trial)
        with pytest.raises(InputError, match="Another harness tune"), open_study(path, "a", "auc"):
            pass
    with open_study(path, "ada", "auc") as study:
        assert study.trials() == trials
    assert path.is_file()


def test_a_damaged_study_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "ada.db"
    path.write_text("not a database" * 100)
    with pytest.raises(InputError, match="Move it away"), open_study(path, "ada", "auc"):
        pass
    assert path.read_text() == "not a database" * 100


def test_importance_finds_the_parameter_that_matters():
    ended = [Trial(DEFAULTS)]
    for number, (x, idle) in enumerate(np.random.default_rng(0).random((60, 2)).tolist()):
        trial = Trial(number, {"idle": idle, "x": x}, {"idle": UNIT, "x": UNIT})
        ended.append(trial.ended("complete", (x - 0.5) ** 2, 5))
    search = summarise_search("ada", ended, rank_by="brier", folds="", rows=9, cut_short=False)
    assert search.parameters[0].name == "x" and search.parameters[0].importance > 0.85
