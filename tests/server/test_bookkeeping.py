"""The queue, the Ladder rule and the mirror, on a real database and without a web server."""

import errno
import io
import os
import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.competition.config import read_competition
from harness.errors import InputError, MachineError
from harness.records import Answers, Run, Status
from harness.server import queue
from harness.server.allowance import allowance_of
from harness.server.backup import back_up
from harness.server.choice import counting_upload
from harness.server.database import Database
from harness.server.handover import hand_over
from harness.server.instructor import Instructor
from harness.server.intake import Intake, Parcel
from harness.server.judge import Judge
from harness.server.mirror import mirror
from harness.server.public_scores import PublicScores
from harness.server.results import record_result
from harness.server.teams import add_teams, all_teams, set_disqualified, team_by_name
from harness.server.uploads import State, find_uploads, uploads_of

LABELS = np.arange(400) % 2
NOISE = np.random.default_rng(0).normal(size=(2, 400))


def predictions(skill, noise=0):
    return 1 / (1 + np.exp(-skill * (2 * LABELS - 1) - NOISE[noise]))


class Books:
    def __init__(self, project, database):
        self.competition, self.database = read_competition(project.folder), database
        self.rules = self.competition.rules
        public = np.ones(400, dtype=bool)
        self.scores = PublicScores(
            Answers(LABELS, public, ~public),
            self.rules,
            train_share=0.5,
            isolation="confined",
            fingerprint="",
        )

    def team(self, name="ada"):
        add_teams(self.database, [name])
        return team_by_name(self.database, name)

    def upload(self, name="ada", content=b"pass"):
        parcel = Parcel("model.py", io.BytesIO(content), time.time(), nonce="")
        return Intake(self.database, self.rules.live).accept(self.team(name), parcel)

    def finish(self, upload, predicted=None):
        run = Run("ada", Status.FAILED)
        if predicted is not None:
            run = Run("ada", Status.OK, predictions={"test": predicted})
        record_result(self.database, self.scores, upload, run)
        return upload

    def uploads(self):
        return uploads_of(self.database, self.team())

    def counting(self):
        return counting_upload(self.team(), self.uploads(), self.rules)

    def mirror(self):
        return mirror(self.competition, self.database, [self.team().id])


@pytest.fixture
def books(project, database):
    return Books(project, database)


def test_teams_take_turns_and_nobody_runs_two_at_once(books, database):
    for name in "aaabbc":
        books.upload(name)
    promised = list(queue.places(database))

    running = [queue.claim(database) for _ in range(4)]
    assert running.pop() is None
    served = []
    while running:
        served.append(books.finish(running.pop(0)).id)
        running += filter(None, [queue.claim(database)])

    assert served == promised == [1, 4, 6, 2, 5, 3]


def test_a_backup_has_every_upload_or_is_not_made(books, database, tmp_path, monkeypatch):
    monkeypatch.setattr("harness.server.backup._BATCH", 2)
    paths = [books.upload(name, name.encode()).path for name in "abcde"]
    back_up(database, tmp_path / "whole")
    assert [(tmp_path / "whole" / path).read_text() for path in paths] == list("abcde")

    (database.folder / paths[-1]).unlink()
    with pytest.raises(MachineError, match="No backup was made"):
        back_up(database, tmp_path / "backups/partial")
    assert not os.listdir(tmp_path / "backups")


def test_a_new_upload_goes_before_a_rescoring(books, database):
    for name in "ab":
        books.finish(books.upload(name))
    assert queue.rescore(database) == 2
    new = books.upload("b")

    assert queue.places(database) == {new.id: 1}
    assert queue.claim(database).id == new.id


@pytest.mark.parametrize("fault", [MachineError("no memory"), KeyError("our own bug")])
def test_our_fault_costs_neither_quota_nor_an_earlier_result(books, database, project, fault):
    earlier = books.finish(books.upload(), predictions(1))
    queue.rescore(database)
    books.upload()
    stopping = threading.Event()

    def fit(entry, use_cache):
        raise fault

    def stop_after_both(team):
        if len(judge.outcomes) == 2:
            stopping.set()

    judge = Judge(database, books.scores, SimpleNamespace(fit=fit), stop_after_both)
    judge.work(stopping)

    assert [(one.state, one.status) for one in books.uploads()] == [("held", "ok"), ("held", None)]
    assert books.counting().id == earlier.id
    left = allowance_of(database, books.rules.live, books.team(), time.time())
    assert (left.quota_left, left.attempts_left) == (4, 19)
    with pytest.raises(InputError, match=r"(?s)not scored yet: 1, from ada.*live skip"):
        hand_over(project.folder, final=True)

    Instructor(books.competition, database).skip("ada", 2)
    hand_over(project.folder, final=True)
    assert books.counting().id == earlier.id and list(project.folder.glob("submissions/ada.py"))


def test_an_upload_that_is_held_again_and_again_is_tried_ever_less_often(books, database, capsys):
    upload, tried = books.upload(), []

    def fit(entry, use_cache):
        tried.append(clock.minute)
        raise OSError(errno.ENOSPC, "No space left on device")

    class Minutes:
        minute = 0

        def wait(self, seconds):
            if claimed := queue.claim(database):
                judge._attempt(claimed, threading.Event())
            self.minute += 1
            return self.minute > 100

    judge = Judge(database, books.scores, SimpleNamespace(fit=fit), lambda team: None)
    judge.retry_held(clock := Minutes())

    assert tried == [0, 1, 2, 4, 8, 16, 32, 64, 96]
    told = capsys.readouterr().err
    assert "upload 1 is held" in told and "No space left" in told and "bug" not in told
    assert books.finish(upload, predictions(1)) and books.counting().id == upload.id
    left = allowance_of(database, books.rules.live, books.team(), time.time())
    assert (left.quota_left, left.attempts_left) == (5, 20)


@pytest.mark.parametrize("rank_by", ["log_loss", "auc", "error"])
def test_the_ladder_shows_only_a_gain_of_one_standard_error(project, database, rank_by):
    project.add_rules(f'[scoring]\nrank_by = "{rank_by}"\n[live]\nladder = true')
    books = Books(project, database)
    first, lucky, better = predictions(0.5), predictions(0.5, noise=1), predictions(1.5)
    if books.scores.score(first.tobytes()).loss(rank_by) < books.scores.score(lucky.tobytes()).loss(
        rank_by
    ):
        first, lucky = lucky, first

    for one in (first, lucky, first, better):
        books.finish(books.upload(), one)
    assert [one.shown for one in books.uploads()] == [True, False, False, True]
    assert books.counting().number == 4

    books.finish(books.uploads()[3])
    books.finish(books.uploads()[0])
    assert [one.shown for one in books.uploads()] == [False, True, False, False]


def test_the_ladder_never_withholds_what_it_has_told(project, database):
    project.add_rules("[live]\nladder = true")
    books = Books(project, database)
    skills = {1: 1.5, 2: 0.5, 3: 0.7}

    def work():
        while upload := queue.claim(database):
            books.finish(upload, predictions(skills[upload.number]))
            yield [one.shown for one in books.uploads()]

    books.upload()
    queue.hold(database, queue.claim(database))
    books.upload()
    assert list(work()) == [[False, True]]
    queue.resume(database)
    assert list(work()) == [[True, True]]
    assert books.counting().number == 1
    queue.rescore(database)
    assert list(work()) == [[True, True]] * 2

    # Once all scores are withdrawn, a new upload is no first rung.
    queue.rebase(database, {"the data": "other"})
    books.upload()
    assert queue.places(database) == {1: 1, 2: 2, 3: 3}
    assert list(work()) == [[True, False, False]] * 3


def test_which_upload_is_best_never_depends_on_digits_that_are_not_shown(books):
    for skill in (1.000001, 1.0):
        books.finish(books.upload(), predictions(skill))

    assert books.counting().number == 2


def test_the_instructors_own_file_is_set_aside_and_never_lost(books, project):
    project.submit("Ada", "by hand")
    project.submit("someone else", "untouched")

    books.finish(books.upload(content=b"fails"))
    assert books.mirror() == []

    books.finish(books.upload(content=b"works"), predictions(1))
    assert "submissions/Ada.py" in books.mirror()[0]
    project.submit("ada", "mended by hand")
    set_disqualified(books.database, books.team(), True)
    books.mirror()

    kept = {path.read_text() for path in project.folder.glob("server/set-aside/*/*")}
    assert kept == {"by hand", "mended by hand"}
    assert [path.name for path in books.competition.submissions.iterdir()] == ["someone else.py"]


def test_a_ranking_first_catches_up_with_what_a_kill_or_a_restore_left_behind(books, project):
    def handed_over():
        notices = hand_over(project.folder, final=True).notices
        return [path.read_text() for path in books.competition.submissions.iterdir()], notices

    os.utime(project.submit("ada", "from before the competition"), (0, 0))
    books.finish(books.upload(content=b"first"), predictions(0.5))
    assert handed_over()[0] == ["first"]

    better = books.finish(books.upload(content=b"better"), predictions(1))
    assert handed_over() == (["better"], ())

    os.utime(project.submit("ada", "mended"), (0, better.arrived + 1))
    held, (notice,) = handed_over()
    assert held == ["mended"] and "counts instead" in notice

    # In another form, beside the copy of the upload: the team must not have two entries.
    project.submit("ada", "better")
    os.utime(project.write("submissions/ada.R", "rewritten"), (0, better.arrived + 1))
    assert handed_over()[0] == ["rewritten"]

    set_disqualified(books.database, books.team(), True)
    assert handed_over()[0] == []


def test_one_teams_lost_file_is_reported_and_holds_up_no_other_team(books, database):
    lost, kept = (books.finish(books.upload(name), predictions(1)) for name in "ab")
    (database.folder / lost.path).unlink()

    (notice,) = mirror(books.competition, database, [lost.team, kept.team])

    assert 'OUT OF DATE for team "a"' in notice
    assert [path.name for path in books.competition.submissions.iterdir()] == ["b.py"]
    with pytest.raises(MachineError, match="OUT OF DATE"):
        hand_over(books.competition.folder, final=True)


def test_a_failure_does_not_displace_an_entry_that_waits_to_be_rescored(books, database, project):
    failure = books.finish(books.upload(content=b"fails"))
    books.finish(books.upload(content=b"works"), predictions(1))
    books.mirror()

    assert queue.rebase(database, {"the data": "other"}) == ["the data"]
    books.finish(failure)
    books.mirror()

    assert [one.score for one in books.uploads()] == [None, None]
    assert (project.folder / "submissions/ada.py").read_text() == "works"
    assert [one.id for one in find_uploads(database, "state = ?", State.QUEUED)] == [2]


def test_a_newer_or_damaged_database_is_refused_and_left_alone(project):
    Database(project.folder).close()
    path = project.folder / "server/live.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="schema version 2"):
        Database(project.folder)

    path.write_bytes(b"scrambled" * 100)
    with pytest.raises(InputError, match="restore server/ from a backup"):
        Database(project.folder)
    assert path.read_bytes() == b"scrambled" * 100


@pytest.mark.parametrize("name", ["", " ", "a/b", "..", ".hidden", "x.csv", "a\x1bb", "é" * 51])
def test_a_name_that_cannot_name_a_file_adds_nobody(database, name):
    with pytest.raises(InputError, match="choose another"):
        add_teams(database, ["fine", name])

    assert all_teams(database) == []


def test_any_accepted_name_is_the_name_that_run_finds(books):
    from harness.entries.find import find_entries

    @given(st.text(min_size=1, max_size=12))
    def check(typed):
        try:
            added = add_teams(books.database, [typed])
        except InputError:
            return
        for name in added:
            upload = books.finish(books.upload(name))
            mirror(books.competition, books.database, [upload.team])
            entries, strays = find_entries(books.competition.submissions)
            assert name in [entry.team for entry in entries] and not strays

    check()
