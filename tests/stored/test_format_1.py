"""format-1.zip is a synthetic competition as harness 0.1.0 left it, less its pages and cache.

It must never be made again: every later release has to open these very bytes.
"""

import json
import shutil
from pathlib import Path

import pytest
from projects import Project

from harness.store.study import Study


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), tmp_path / "stored")
    return Project(tmp_path / "stored")


@pytest.mark.parametrize("options", [[], ["--final"]])
def test_its_leaderboards_repeat(stored, options):
    assert "Verified: 4 entries" in stored.harness("verify", *options).stdout


def test_an_edited_rank_is_still_found(stored):
    board = stored.leaderboard()
    board["entries"][1]["rank"] = 1
    stored.write("leaderboard/leaderboard.json", json.dumps(board))
    assert "rank is not what the run gives" in stored.harness("verify", expect=1).stdout


def test_its_aliases_and_late_marks_give_the_same_grades(stored):
    def written():
        return {path.name: path.read_bytes() for path in stored.folder.glob("grades/*.csv")}

    before = written()
    shutil.rmtree(stored.folder / "grades")
    stored.harness("grades")
    assert written() == before
    assert len(before) == 3


def test_its_server_remembers_every_upload(stored):
    history = stored.harness("live", "history", "red").stdout
    assert "0.459" in history
    assert "ValueError: no luck" in history


def test_its_study_holds_every_trial(stored):
    (path,) = stored.folder.glob("tuning/*.db")
    trials = Study(path, "imported", "log_loss").trials()
    assert [round(trial.loss, 5) for trial in trials[:2]] == [0.64697, 0.616]
    assert len(trials) == 4
