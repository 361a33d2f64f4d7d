"""A leaderboard is whole at every moment."""

import csv
import json
import os
import random
import resource
import subprocess
import time

import pytest
from projects import HARNESS, model

from harness.store.publish import publish


def submit_round(project, number):
    """Gives the class a team that is named after the round."""
    for old in (project.folder / "submissions").glob("round*"):
        old.unlink()
    project.submit(f"round{number}x", model())


def published_round(project):
    """The round that every published file agrees on."""
    folder = project.folder / "leaderboard"
    (team,) = (team for team in project.results() if team.startswith("round"))
    assert team in json.loads((folder / "manifest.json").read_text())["entries"]
    with (folder / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        assert team in [row["team"] for row in csv.DictReader(file)]
    assert team in (folder / "leaderboard.md").read_text()
    page = (folder / "index.html").read_text()
    assert team in page
    assert page.rstrip().endswith("</html>")
    return int(team[5:-1])


def start_run(project, **options):
    return subprocess.Popen(
        [*HARNESS, "run"], cwd=project.folder, stdout=subprocess.DEVNULL, **options
    )


def test_the_users_own_files_stay_and_our_stale_ones_go(tmp_path):
    folder = tmp_path / "board"
    publish(folder, {"a.json": b"1", "old/page.html": b"1"})
    (folder / ".git").mkdir()
    (folder / ".git/a.json").write_text("theirs")
    publish(folder, {"a.json": b"2"})
    assert sorted(os.listdir(folder)) == [".git", ".published", "a.json"]
    assert (folder / "a.json").read_text() == "2"
    assert (folder / ".git/a.json").read_text() == "theirs"
    assert os.listdir(tmp_path) == ["board"]


def test_a_disk_that_fills_leaves_the_old_leaderboard_and_the_finished_fits(project):
    submit_round(project, 0)
    project.harness("run")
    submit_round(project, 1)
    # The chart script is the one file above this size, so writing fails half way through.
    full = start_run(
        project,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20)),
    )
    assert b"Free some space" in full.communicate()[1]
    assert (full.returncode, published_round(project)) == (2, 0)
    assert len(os.listdir(project.folder / ".harness/runs")) == 2
    assert not list(project.folder.glob(".leaderboard*"))


def test_two_runs_at_once_both_finish(project):
    submit_round(project, 0)
    assert [run.wait() for run in [start_run(project), start_run(project)]] == [0, 0]
    assert published_round(project) == 0


@pytest.mark.long
def test_fifty_kills_at_random_moments_leave_a_whole_leaderboard(project):
    chance = random.Random(0)
    for team in range(4):
        project.submit(f"team{team}", model(predict=f"return np.full(len(X), 0.{team + 1})"))
    submit_round(project, 0)
    start = time.monotonic()
    project.harness("run")
    whole_run, shown = time.monotonic() - start, 0
    for number in range(1, 51):
        submit_round(project, number)
        run = start_run(project)
        if number % 2:
            time.sleep(chance.uniform(0, whole_run))
        else:
            # Publishing is too brief to hit by chance, so every other kill is aimed near it.
            draft = project.folder / f".leaderboard.{run.pid}.draft"
            while run.poll() is None and not draft.exists():
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.01))
        run.kill()
        run.wait()
        assert published_round(project) in (shown, number)
        shown = published_round(project)
    submit_round(project, 51)
    project.harness("run")
    assert published_round(project) == 51
    assert not list(project.folder.glob(".leaderboard*"))
