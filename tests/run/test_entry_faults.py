"""One class with every kind of broken entry in it, run once."""

import csv
import os

import psutil
import pytest
from projects import LOGISTIC, make_project, model

ODD_NAME = '=Zoë, "the" <b>'
LEFT_BEHIND = "31415.9"
EXACT = "p = np.round(64 / (1 + np.exp(1 - X['a'].to_numpy()))).clip(1, 63) / 64\n"

FAULTS = {
    "raises": (model(fit="raise ValueError('no luck')"), "failed", "raises.py, line 5, in fit"),
    "syntax": ("def build(:\n", "failed", "syntax.py, line 1, in import: SyntaxError"),
    "no_build": ("x = 1\n", "failed", "no_build.py, in import: there is no function build"),
    "late_package": (
        "lazy import no_such_package\ndef build():\n    return no_such_package.Model()",
        "failed",
        "late_package.py, line 3, in build: ModuleNotFoundError",
    ),
    "misspelt": ("import sklearn.lineer_model", "failed", "'sklearn.linear_model'? It is not"),
    "no_package": ("\nimport no_such_package\n", "failed", "no_package.py, line 2, in import"),
    "no_model": ("def build():\n    pass\n", "failed", "build() returned None"),
    "no_proba": (model() + "\ndel Model.predict_proba\n", "failed", "has no predict_proba"),
    "loads": ("import harness\nharness.load('.')\n", "failed", "do not work inside an entry"),
    "wants_target": (model(fit="X.drop(columns='y')"), "failed", "it arrives as y"),
    "null_bytes": ("\0".join("import os\n"), "failed", "Save the file as UTF-8"),
    "library_raises": (
        "\nfrom sklearn.linear_model import LogisticRegression\n"
        "def build():\n    return LogisticRegression()\n",
        "failed",
        "library_raises.py, the model built at line 3, in fit: ValueError",
    ),
    "unprintable": (
        model(fit="raise Odd", top="class Odd(Exception):\n    __str__ = None"),
        "failed",
        "in fit: Odd",
    ),
    "exits": (model(fit="import sys; sys.exit(0)"), "failed", "called sys.exit(0)"),
    "hard_exit": (model(fit="import os; os._exit(0)"), "failed", "made Python exit (code 0)"),
    "crashes": (model(predict="import ctypes; ctypes.string_at(0)"), "failed", "SIGSEGV"),
    "killed": (model(fit="import os; os.kill(os.getpid(), 9)"), "failed", "was killed"),
    "claims_no_room": (model(fit="raise OSError(28, 'No space')"), "failed", "No space"),
    "asks": (model(fit="input('name?')"), "failed", "Nobody can answer input()"),
    "nan": (
        model(predict="p = np.full(len(X), 0.3); p[[4, 7]] = np.nan; return p"),
        "invalid",
        "2 of 200 probabilities are missing (NaN); the first is nan in row 5",
    ),
    "above_one": (model(predict="return np.full(len(X), 1.5)"), "invalid", "the first is 1.5"),
    "short": (model(predict="return np.full(7, 0.5)"), "invalid", "7 predictions for 200 rows"),
    "bad_sum": (model(predict="return np.full((len(X), 2), 0.4)"), "invalid", "200 of 200 rows"),
    "words": (model(predict="return ['yes'] * len(X)"), "invalid", "not a probability"),
    "nothing": (model(predict="pass"), "invalid", "returned NoneType"),
    "huge_array": (model(fit="np.ones(2**55)"), "memory", "memory limit of 4096 MB"),
    "garbles": (
        model(fit="import os\nfor n in range(3, 9):\n    try: os.write(n, b'[' * 9999 + b'\\n')\n"
              "    except OSError: pass"),
        "invalid",
        "garbled",
    ),
    "forges_length": (
        model(fit="import os\nos.write(3, b'{\"status\": \"ok\"}\\n')"),
        "invalid",
        "0 predictions for 200 rows",
    ),
}  # fmt: skip

WORKING = {
    "logistic": LOGISTIC,
    "twin": LOGISTIC,
    ODD_NAME: LOGISTIC,
    "sklearn": LOGISTIC,
    "plain": model(predict=EXACT + "return p"),
    "nudged": model(predict=EXACT + "return p + 1e-6"),
    "float32": model(predict=EXACT + "return np.c_[1 - p, p].astype('float32')"),
    "reversed": model(fit="self.classes_ = [1, 0]", predict=EXACT + "return np.c_[p, 1 - p]"),
    "framed": model(top="import pandas", predict=EXACT + "return pandas.DataFrame({1: p, 0: 1-p})"),
    "hard": model(predict="return (X['a'] > 1).astype(int)"),
    "a_vandal": model(fit="X.loc[:, 'a'] = 0.0; y[:] = 1; X.drop(columns='b', inplace=True)"),
    "chatty": model(fit="print('first')\nfor _ in range(100): print('x' * 10**6)\nprint('last')"),
    "leaves_child": model(
        top="import subprocess",
        fit=f"subprocess.Popen(['sleep', '{LEFT_BEHIND}'], start_new_session=True)",
    ),
    "unseeded": model(
        predict="import random\n"
        "p = np.random.default_rng().random(len(X)) * np.random.RandomState().rand()\n"
        "return p * np.random.rand(len(X)) * random.random() * (hash('text') % 97 + 1) / 98"
    ),
}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("class") / "competition")
    for team, source in (WORKING | {team: fault[0] for team, fault in FAULTS.items()}).items():
        project.submit(team, source)
    for team, share in (("low", 0.2), ("high", 0.4)):
        project.write(f"submissions/{team}/utils.py", f"SHARE = {share}\n")
        entry = model(top="import utils", predict="return np.full(len(X), utils.SHARE)")
        project.write(f"submissions/{team}/model.py", entry)
    for team, helper, line in (
        ("shadows", "statistics", "from statistics import SHARE"),
        ("relative", "features", "from .features import SHARE"),
    ):
        project.write(f"submissions/{team}/{helper}.py", "SHARE = 0.2\n")
        library = "import importlib; importlib.reload(importlib.import_module('dataclasses'))"
        entry = model(top=line, fit=library, predict="return np.full(len(X), SHARE)")
        project.write(f"submissions/{team}/model.py", entry)
    project.write("submissions/shadows/inspect.py", "raise SystemExit('never imported')")
    for helper in ("ast", "tokenize"):
        project.write(f"submissions/own_{helper}/{helper}.py", "K = 2")
        project.write(f"submissions/own_{helper}/model.py", f"from {helper} import K\nK.nope + 1")
    project.write("submissions/notes.txt", "not an entry")
    (scratch := project.folder.parent / "scratch").mkdir()
    output = project.harness("run", env={"TMPDIR": str(scratch)}).stdout
    return project, project.results(), output


@pytest.mark.parametrize("team", ["own_ast", "own_tokenize"])
def test_a_helper_named_as_a_part_of_python_hides_no_error(scored, team):
    assert "model.py, line 2, in import: AttributeError" in scored[1][team]["message"]


@pytest.mark.parametrize("team", FAULTS)
def test_a_broken_entry_gets_its_reason_and_no_score(scored, team):
    result = scored[1][team]
    _, status, reason = FAULTS[team]
    assert (result["status"], result["rank"], result["log_loss"]) == (status, None, None)
    assert reason in result["message"]
    assert "\n" not in result["message"]


def test_working_entries_are_scored_and_come_first(scored):
    results = scored[1]
    assert {team for team in results if results[team]["status"] == "ok"} == {
        *WORKING,
        "low",
        "high",
        "shadows",
        "relative",
    }
    failing = {*FAULTS, "own_ast", "own_tokenize"}
    assert set(list(results)[-len(failing) :]) == failing


def test_the_forms_of_a_prediction_score_alike(scored):
    results = scored[1]
    assert len({results[team]["log_loss"] for team in ("plain", "float32", "reversed")}) == 1
    assert results["framed"]["log_loss"] == results["plain"]["log_loss"]
    assert results["plain"]["rank"] == results["reversed"]["rank"] != results["nudged"]["rank"]


def test_each_team_gets_its_own_helper(scored):
    assert scored[1]["low"]["log_loss"] != scored[1]["high"]["log_loss"]


def test_hard_predictions_get_a_note(scored):
    assert "0 or 1" in scored[1]["hard"]["message"]


def test_a_huge_log_keeps_its_head_and_tail(scored):
    log = (scored[0].folder / "logs/chatty.log").read_text()
    assert len(log) < 200_000
    assert "first" in log
    assert "left out" in log
    assert log.endswith("last\n")


def test_a_log_has_only_the_teams_own_traceback(scored):
    log = (scored[0].folder / "logs/raises.log").read_text()
    assert 'File "raises.py", line 5, in fit' in log
    assert "harness" not in log


def test_nothing_outlives_the_run(scored):
    assert os.listdir(scored[0].folder.parent / "scratch") == []
    commands = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not any(LEFT_BEHIND in command for command in commands)


def test_names_stay_text_and_the_table_fits(scored):
    project, results, output = scored
    assert ODD_NAME in results
    assert ODD_NAME in output
    assert "notes.txt" in output
    assert max(map(len, output.splitlines())) <= 100
    with (project.folder / "leaderboard/leaderboard.csv").open(encoding="utf-8-sig") as file:
        assert f"'{ODD_NAME}" in [row["team"] for row in csv.DictReader(file)]


def test_results_depend_on_neither_jobs_nor_the_other_teams(scored, tmp_path):
    few = make_project(tmp_path / "few")
    for team in ("logistic", "unseeded"):
        few.submit(team, WORKING[team])
    few.submit("raises", FAULTS["raises"][0])
    few.harness("run", "--jobs", "1")
    for team, alone in few.results().items():
        for name in ("log_loss", "error", "auc", "brier", "balanced_error", "message"):
            assert alone[name] == scored[1][team][name]
