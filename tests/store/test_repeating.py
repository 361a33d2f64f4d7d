"""The cache, the manifest and verify."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC, Project, make_project, model

from harness import run
from harness.competition.config import read_competition
from harness.errors import InputError
from harness.pipeline.last_run import LastRun

# Its log tells one fit from another, while its predictions stay the same.
STAMPED = model(fit="import os; print(os.urandom(8).hex())")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("repeat") / "competition", private=True)
    project.submit("logistic", LOGISTIC)
    project.submit("stamped", STAMPED)
    project.submit("broken", model(fit="raise KeyError(object())"))
    project.harness("run")
    return project


@pytest.fixture
def project(original, tmp_path):
    return Project(shutil.copytree(original.folder, tmp_path / "copy"))


def was_refit(project, *arguments, **options):
    log = project.folder / "logs/stamped.log"
    before = log.read_text()
    project.harness("run", *arguments, **options)
    return log.read_text() != before


def published(project):
    files = (project.folder / "leaderboard").rglob("*.*")
    return {path.name: path.read_bytes() for path in files if path.name != "manifest.json"}


def edit_test_table(project, change):
    table = pd.read_csv(path := project.folder / "data/test.csv")
    change(table)
    table.to_csv(path, index=False)


def flip(usage):
    def change(table):
        rows = table.index[table["Usage"] == usage][:30]
        table.loc[rows, "y"] = table.loc[rows, "y"].map({"Yes": "No", "No": "Yes"})

    return change


def test_equal_inputs_give_equal_bytes(project):
    before = published(project)
    assert not was_refit(project)
    assert was_refit(project, "--no-cache", "--jobs", "1")
    assert published(project) == before


def test_only_the_changed_entry_is_refit_and_its_old_score_is_gone(project):
    project.submit("logistic", "raise ValueError")
    (project.folder / "submissions/broken.py").unlink()
    assert not was_refit(project)
    assert project.results()["logistic"]["log_loss"] is None
    assert not (project.folder / "logs/broken.log").exists()


def test_new_scoring_rules_and_the_final_ranking_refit_nobody(project):
    project.add_rules('[scoring]\ncutoff = "prevalence"\nrank_by = "auc"')
    assert not was_refit(project)
    assert project.leaderboard()["cutoff"] == project.leaderboard()["baseline"]["probability"]
    assert not was_refit(project, "--final")
    final = project.leaderboard("leaderboard-final")
    assert (project.leaderboard()["scored"], final["scored"]) == ("public", "private")
    project.harness("verify", "--final")


@pytest.mark.parametrize("change", ["feature", "seed", "package"])
def test_what_can_change_a_fit_refits(project, tmp_path, change):
    env = {}
    if change == "feature":
        edit_test_table(project, lambda table: table.__setitem__("a", table["a"] + 1))
    elif change == "seed":
        rules = project.folder / "competition.toml"
        rules.write_text(rules.read_text().replace("seed = 0", "seed = 1"))
    else:
        (tmp_path / "more/extra-1.0.dist-info").mkdir(parents=True)
        env = {"PYTHONPATH": str(tmp_path / "more")}
    assert was_refit(project, env=env)


def test_nothing_published_depends_on_a_private_label(project):
    def manifest():
        record = json.loads((project.folder / "leaderboard/manifest.json").read_text())
        return {key: record[key] for key in record.keys() - {"created", "seconds"}}

    before = published(project), manifest()
    edit_test_table(project, flip("Private"))
    project.harness("run")
    assert (published(project), manifest()) == before
    edit_test_table(project, flip("Public"))
    project.harness("run")
    assert published(project)["leaderboard.json"] != before[0]["leaderboard.json"]


def test_a_damaged_cache_is_a_miss_and_a_damaged_leaderboard_is_rewritten(project):
    before = published(project)
    for path in (project.folder / ".harness").glob("runs/*"):
        path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    project.write("leaderboard/leaderboard.csv", "edited")
    assert was_refit(project)
    assert published(project) == before


def test_wrong_input_leaves_the_leaderboard_untouched(project):
    before = published(project)
    train = pd.read_csv(project.folder / "data/train.csv")
    train.assign(y="No").to_csv(project.folder / "data/train.csv", index=False)
    assert "Traceback" not in project.harness("run", expect=2).stderr
    assert published(project) == before


def test_verify_passes_on_a_copy_without_the_cache(project):
    shutil.rmtree(project.folder / ".harness")
    assert "Verified: 3 entries" in project.harness("verify").stdout


def test_verify_names_what_differs_and_by_how_much(project):
    project.submit("logistic", LOGISTIC.replace("alpha=1.0", "alpha=100"))
    project.submit("late", LOGISTIC)
    project.add_rules("[limits]\nseconds = 99")
    edit_test_table(project, flip("Public"))
    manifest = project.folder / "leaderboard/manifest.json"
    record = json.loads(manifest.read_text())
    record["versions"]["numpy"] = "1.0"
    manifest.write_text(json.dumps(record))
    said = " ".join(project.harness("verify", expect=1).stdout.split())
    for expected in (
        "logistic: the entry's files have changed; its predictions differ; log-loss was 0.",
        "late: the entry was added",
        "limits.seconds has changed",
        "data/test.csv has changed",
        "numpy was 1.0",
    ):
        assert expected in said
    assert "data/train.csv" not in said


@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("leaderboard.json", '"rank": 2', '"rank": 1', "stamped's rank"),
        ("leaderboard.csv", "stamped", "other", "leaderboard.csv"),
    ],
)
def test_verify_finds_an_edited_leaderboard(project, name, old, new, named):
    path = project.folder / "leaderboard" / name
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    # As on another machine, which must not excuse the edit.
    manifest = path.with_name("manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"platform": "another"}))
    assert named in project.harness("verify", expect=1).stdout


def test_a_final_run_asks_where_the_public_one_had_fewer_trials_than_the_rule(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    project.add_rules("[tuning]\ntrials = 5")
    project.submit("ada", model())
    run(project.folder, trials=0)
    with pytest.raises(InputError, match="--trials 0 to rank the same models, or --trials 5"):
        run(project.folder, final=True)


def test_a_package_installed_between_two_runs_in_one_python_is_noticed(
    project, tmp_path, monkeypatch
):
    def versions():
        run(project.folder)
        return json.loads((project.folder / "leaderboard/manifest.json").read_text())["versions"]

    project.submit("ada", model())
    monkeypatch.syspath_prepend(tmp_path)
    assert "newcomer" not in versions()
    (tmp_path / "newcomer-1.0.dist-info").mkdir()
    assert versions()["newcomer"] == "1.0"


def test_an_accented_name_is_scored_in_an_ascii_locale_too(project):
    project.submit("Zoë", model())
    project.harness("run")
    project.harness("run", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert project.results()["Zoë"]["status"] == "ok"
    assert [path.name for path in project.folder.glob("logs/Z*.log")] == ["Zoë.log"]


def test_a_run_with_nothing_changed_loads_no_numerical_library(project):
    project.harness("run")
    loaded = project.harness("run", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "pydantic" in loaded and "numpy" not in loaded


def test_a_fitted_class_is_ranked_without_its_tables_as_it_is_with_them(project):
    project.add_rules('[tuning]\ngroup = "colour"')
    test = pd.read_csv(project.folder / "data/test.csv")
    guesses = test[["id"]].assign(probability=(test["a"] > 0) / 2 + 0.1)
    guesses.to_csv(project.folder / "submissions/table.csv", index=False)
    project.harness("run")
    done = project.harness("run", "--final", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "numpy" in done.stderr
    assert "pandas" not in done.stderr
    recalled = project.leaderboard("leaderboard-final")
    project.harness("verify", "--final")
    project.harness("run", "--final", "--no-cache")
    assert project.leaderboard("leaderboard-final") == recalled


def test_the_final_ranking_follows_labels_and_ids_that_changed_after_the_public_one(project):
    test = pd.read_csv(project.folder / "data/test.csv")
    test[["id"]].assign(probability=0.3).to_csv(project.folder / "submissions/t.csv", index=False)
    project.harness("run", "--final")
    before = project.results("leaderboard-final")
    edit_test_table(project, flip("Private"))
    edit_test_table(project, lambda table: table.__setitem__("id", table["id"] + "x"))
    project.harness("run", "--final")
    after = project.results("leaderboard-final")
    assert after["logistic"]["log_loss"] > before["logistic"]["log_loss"]
    assert (before["t"]["status"], after["t"]["status"]) == ("ok", "invalid")


def test_the_cache_holds_neither_the_labels_nor_their_key(project):
    run(project.folder)
    competition = read_competition(project.folder)
    last = LastRun(competition, [], final=False, trials=0, confined=True)
    labels = np.packbits(last.recall_marking().answers.labels).tobytes()
    table = hashlib.sha256((project.folder / "data/test.csv").read_bytes()).hexdigest()
    cached = b"".join(p.read_bytes() for p in competition.cache.rglob("*") if p.is_file())
    for secret in (labels, table.encode(), last.tables_digest.encode()):
        assert secret not in cached


def test_a_default_that_is_stated_for_one_file_counts_as_a_change(project):
    edit_test_table(project, lambda table: table.loc.__setitem__((0, "a"), -99))
    project.add_rules('missing = [-99]\n[data.file."data/test.csv"]\ndecimal = "."')
    project.harness("run")
    assert project.results()["logistic"]["status"] == "failed"
    project.add_rules("missing = []")
    project.harness("run")
    assert project.results()["logistic"]["status"] == "ok"
