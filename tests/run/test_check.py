import numpy as np
import pandas as pd
import pytest
from projects import LOGISTIC, model, synthetic_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

import harness
from harness.competition.folds import make_folds


def test_check_cross_validates_and_reports_on_validation_without_test_labels(project):
    test = project.folder / "data/test.csv"
    pd.read_csv(test).drop(columns="y").to_csv(test, index=False)
    synthetic_table(100, seed=3).to_csv(project.folder / "data/validation.csv", index=False)
    project.add_rules('validation = "data/validation.csv"')
    mine = project.write("mine.py", LOGISTIC)
    said = project.harness("check", mine, "--params", '{"alpha": 10}')

    split = harness.load(project.folder)
    X, y, same = split.X_train[["a", "b"]], split.y_train, LogisticRegression(alpha=10)
    held_out = cross_val_predict(same, X, y, cv=make_folds(split, 5, 0), method="predict_proba")
    validation = same.fit(X, y).predict_proba(split.X_validation[["a", "b"]])
    for expected in (
        log_loss(y, held_out),
        log_loss(split.y_validation, validation),
        log_loss(y, np.full(len(y), y.mean())),
    ):
        assert f"{expected:.4f}" in said.stdout
    assert f"share of positives, {y.mean():.6g}, so it says" in " ".join(said.stdout.split())
    assert "ready to hand in" in said.stdout
    assert "Warning" not in said.stdout
    assert "no test labels" in project.harness("run", expect=2).stderr


def test_check_shows_only_the_teams_lines(project):
    project.submit("ours", model(fit="print('so far so good')\nX['no such column']"))
    said = project.harness("check", "ours", expect=1).stderr
    assert 'File "ours.py", line 6, in fit' in said
    assert "so far so good" in said
    assert "pandas" not in said


def test_check_says_when_a_model_does_not_repeat(project):
    project.submit("ours", model(predict="import time; return np.full(len(X), time.time() % 1)"))
    assert "does not repeat" in project.harness("check", "ours", expect=1).stdout


def test_a_notebook_gets_frames_and_a_leaderboard(project):
    project.submit("logistic", LOGISTIC)
    split = harness.load(project.folder)
    assert list(split.X_train) == list(split.X_test) == ["a", "b", "colour"]
    board = harness.run(project.folder)
    frame = board.to_frame().set_index("team")
    assert frame.loc["logistic", "log_loss"] == project.results()["logistic"]["log_loss"]
    assert "logistic" in board._repr_html_()
    assert harness.run(project.folder) == board
    with pytest.raises(harness.errors.InputError, match="private rows"):
        harness.run(project.folder, final=True)
