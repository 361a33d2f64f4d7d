import csv
import io
import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pandas as pd
import pytest
from projects import HARNESS, make_project, model
from server.hosting import BROKEN, Server, eventually, sloped

from harness import run
from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.errors import HarnessError, InputError
from harness.server import queue
from harness.server.database import Database
from harness.server.handover import hand_over
from harness.server.instructor import Instructor
from harness.server.live import running
from harness.server.serve import serve
from harness.server.teams import add_teams

SLOW = model(fit="import time; time.sleep(3)")
HERE = {"host": "127.0.0.1", "port": 0, "jobs": 1, "trust_entries": False}


def test_a_competition_survives_a_kill_and_new_rules_and_ends_with_the_server_off(tmp_path):
    project = make_project(tmp_path / "competition", rows=2000, private=True)
    project.add_rules("[grades]\naliases = true\n[live]\ndeadline = 2099-01-01T00:00:00Z")
    rules = project.folder / "competition.toml"
    with Server(project) as server:
        ada, slow, cheat, late = server.teams("ada", "slow", "cheat", "late")
        server.start()
        ada.score(sloped(1.5))
        ada.score(sloped(0.5))
        cheat.score(sloped(1.4))
        alias = ada.overview()["listed_as"]
        assert alias in server.board() and not {"ada", "cheat"} & set(server.board())
        assert "cheat" not in server.get("/").text
        with pytest.raises(InputError, match="Another `harness serve`"):
            serve(project.folder, **HERE)

        assert slow.send(SLOW).status_code == 201
        eventually(lambda: slow.overview()["uploads"][0]["state"] == "running")
        server.stop(signal.SIGKILL)
        assert "slow" in project.harness("live", "queue").stdout
        for command in (["run", "--final"], ["grades"]):
            assert "not scored yet: 1, from slow" in project.harness(*command, expect=2).stderr
        project.harness("live", "disqualify", "cheat")
        rules.write_text(rules.read_text().replace("2099", "2020") + "ladder = true\n")
        project.harness("live", "extend", "late", "2099-01-01", "12:00", "Europe/Paris")
        project.harness("live", "backup", tmp_path / "copy")
        (project.folder / "server").rename(tmp_path / "lost")
        (tmp_path / "copy").rename(project.folder / "server")

        server.start()
        assert "Changed since the last start: ladder." in server.journal.read_text()
        assert slow.result(1)["status"] == "ok"
        assert slow.overview()["quota_left"] == 4
        withheld = ada.result(2)
        assert withheld["score"] is None and "Ladder" in withheld["message"]
        assert "deadline passed" in ada.send(sloped(1)).json()["refused"]
        client, key = ada.session()
        assert client.post("/pick", data={"key": key, "upload": 2}).status_code == 403
        assert "disqualified" in cheat.send(sloped(1)).json()["refused"]

        late.score(BROKEN)
        shown = late.score(sloped(1.3))["score"]["log_loss"]
        late.score(sloped(0.1))
        client, key = late.session()
        client.post("/pick", data={"key": key, "upload": 3})
        assert server.board()[late.overview()["listed_as"]]["log_loss"] == shown
        assert late.mirrored() == {"late.py": sloped(0.1).encode()}
        live_board = server.get("/leaderboard.json").json()
        assert server.stop(signal.SIGINT) == 0
        assert "Traceback" not in server.journal.read_text()

    def cached_fits():
        return {path: path.stat().st_mtime_ns for path in project.folder.glob(".harness/runs/*")}

    before = cached_fits()
    # One team's deadline is still ahead, and its pick's score is withheld.
    assert "until 2099-01-01" in " ".join(project.harness("run").stdout.split())
    assert project.leaderboard() == live_board
    assert not (project.folder / "leaderboard/team.html").exists()
    project.harness("live", "extend", "late", "--undo")
    project.harness("verify")
    (project.folder / "server").rename(tmp_path / "aside")
    assert "Copy server/ from" in " ".join(project.harness("verify", expect=1).stdout.split())
    (tmp_path / "aside").rename(project.folder / "server")
    exact = {entry.team: entry.score.log_loss for entry in run(project.folder).entries}
    assert exact["late"] > shown and exact["ada"] != round(exact["ada"], 3)

    project.harness("run", "--final")
    aliases = json.loads((project.folder / "aliases.json").read_text())["aliases"]
    final = project.results("leaderboard-final")
    assert set(final) == {aliases[team] for team in ("ada", "slow", "late")}
    assert final[alias]["rank"] == 1
    assert before and cached_fits() == before


def test_the_instructor_rescores_and_disqualifies_while_the_server_runs(server):
    team = server.team("watched")
    team.score(model(fit="import os; print(os.urandom(8).hex())"))
    client, _ = team.session()
    first_log = client.get("/log?upload=1").text
    harness = server.project.harness

    harness("live", "rescore", "watched")
    eventually(lambda: client.get("/log?upload=1").text != first_log)
    assert team.overview()["quota_left"] == 2

    harness("live", "disqualify", "watched")
    assert team.mirrored() == {}
    eventually(lambda: "watched" not in server.board())
    harness("live", "disqualify", "watched", "--undo")
    assert list(team.mirrored()) == ["watched.py"]
    eventually(lambda: "watched" in server.board())


def test_without_a_deadline_a_run_stays_rounded(project, database):
    add_teams(database, ["ada"])
    assert hand_over(project.folder, final=False).embargo is None

    queue.rebase(database, {"the data": "as first served"})
    with pytest.warns(UserWarning, match="until you set a deadline|Put each team"):
        assert run(project.folder).decimals == 3
    assert hand_over(project.folder, final=True).embargo is None


@pytest.mark.parametrize("command", [["run"], ["run", "--final"], ["grades"]])
def test_a_server_folder_out_of_reach_is_not_taken_for_none(project, database, command):
    without_powers = ["setpriv", "--bounding-set=-all"] if os.getuid() == 0 else []
    database.folder.chmod(0)
    done = subprocess.run(
        [*without_powers, *HARNESS, *command], cwd=project.folder, capture_output=True, text=True
    )
    database.folder.chmod(0o700)
    assert done.returncode == 2 and "server" in done.stderr and "Permission denied" in done.stderr
    assert not list(project.folder.glob("leaderboard*"))


@pytest.mark.filterwarnings("ignore:Uploads can still arrive|Put each team")
@pytest.mark.parametrize("holder", ["test", "solution"])
def test_while_open_no_published_hash_rests_on_a_test_label(tmp_path, holder):
    project = make_project(tmp_path / "competition", private=True)
    test = pd.read_csv(project.folder / "data/test.csv")
    if holder == "solution":
        project.add_rules('solution = "data/solution.csv"')
        test.drop(columns=["y", "Usage"]).to_csv(project.folder / "data/test.csv", index=False)

    def hashes(table):
        table.to_csv(project.folder / f"data/{holder}.csv", index=False)
        competition = read_competition(project.folder)
        idle = SimpleNamespace(runner=SimpleNamespace(isolation="confined", slots=0), close=int)
        with closing(Database(project.folder)) as database:
            add_teams(database, [f"team {table.y.iloc[0]}"])
            with running(competition, load_data(competition), database, idle) as live:
                served = json.loads(live.publisher.snapshot.documents["leaderboard.json"].content)
        run(project.folder)
        manifest = json.loads((project.folder / "leaderboard/manifest.json").read_text())
        return served["fingerprint"], project.leaderboard()["fingerprint"], manifest["data_sha256"]

    before = hashes(test)
    flipped = test.assign(y=test.y.map({"Yes": "No", "No": "Yes"}), Usage=test.Usage[::-1].array)
    assert hashes(flipped) == before
    assert "data/test.csv" in before[2]


def test_tuned_parameters_stay_secret_while_open_and_count_in_the_final_run(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    space = "def search_space(trial): return {'p': trial.suggest_float('p', 0.3, 0.4)}\n"
    source = model(predict="return np.full(len(X), P)") + space
    project.submit("ada", source + "def build(p=0.9):\n    global P; P = p\n    return Model()")
    with closing(Database(project.folder)) as database:
        add_teams(database, ["ada"])
        queue.rebase(database, {"the data": "as first served"})

    project.harness("run", "--trials", 2)
    with pytest.warns(UserWarning, match="can still arrive"):
        (entry,) = run(project.folder, final=True).entries
    published = [path for path in (project.folder / "leaderboard").rglob("*") if path.is_file()]
    assert published and not any(str(entry.params["p"]) in path.read_text() for path in published)

    # As if its search had run out of time, in a copy that has no server/.
    manifest = project.folder / "leaderboard/manifest.json"
    manifest.write_text(manifest.read_text().replace('"cut_short": false', '"cut_short": true'))
    (project.folder / "server").rename(tmp_path / "elsewhere")
    # And as 0.2.0 wrote it, with the public labels in its hashes.
    record = json.loads(manifest.read_text())
    del record["test_labels_hashed"]
    record["data_sha256"] = load_data(read_competition(project.folder)).digests(final=False)
    manifest.write_text(json.dumps(record))
    project.harness("verify")


def test_serve_says_how_to_get_private_rows(project):
    with pytest.raises(InputError, match=r"Usage column.*--private 0\.5"):
        serve(project.folder, **HERE)


def test_serve_names_a_port_that_is_taken(server, tmp_path):
    project = make_project(tmp_path / "second", private=True)

    with pytest.raises(InputError, match="another --port"):
        serve(project.folder, **{**HERE, "port": server.port})


def test_without_the_extra_serve_says_what_to_install_and_submit_works(server, tmp_path):
    (tmp_path / "model.py").write_text(sloped(1))
    absent = "fastapi", "starlette", "uvicorn", "pandas", "numpy"
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\nimport harness.__main__"

    def without(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert ".[server]" in without("serve").stderr
    token = server.team("plain").token
    sent = without("submit", "model.py", "--server", server.url, "--token", token)
    assert "Public score" in sent.stdout, sent.stderr


@pytest.mark.parametrize(
    ("roster", "teams"),
    [
        ("Name,Team\nA One,Red\nB Two,red\nC Three,=Blue\nD Four,\n", ["Red", "'=Blue"]),
        ("team\nRed\nBlue\n", ["Red", "Blue"]),
        ("Student;Email\nA One;a@example.org\nB Two;b@example.org\n", ["A One", "B Two"]),
    ],
)
def test_a_roster_gives_each_new_team_one_token(project, database, roster, teams):
    instructor = Instructor(read_competition(project.folder), database)
    path = project.write("roster.csv", roster)

    tokens, _ = instructor.add_roster(path)
    again, summary = instructor.add_roster(path)

    assert [row["team"] for row in csv.DictReader(io.StringIO(tokens))] == teams
    assert again == "team,token\n" and "keep theirs" in summary


def test_the_instructors_slips_get_a_next_step(project, database):
    project.add_rules("[live]\ndeadline = 2030-01-01T00:00:00Z")
    instructor = Instructor(read_competition(project.folder), database)
    instructor.add_team("Lovelace")

    for slip, step in [
        (lambda: instructor.add_team("lovelace "), "harness teams token"),
        (lambda: instructor.revoke("Lovelce"), 'Did you mean "Lovelace"'),
        (lambda: instructor.extend("Lovelace", "2030-02-01"), "no time of day"),
        (lambda: instructor.extend("Lovelace", "2029-02-01 10:00 UTC"), "not after the deadline"),
        (lambda: instructor.skip("Lovelace", 1), "has no upload 1"),
    ]:
        with pytest.raises(HarnessError, match=step):
            slip()
    instructor.extend("Lovelace", "2030-02-01 10:00 UTC")
    assert "extended to 2030-02-01 10:00 UTC" in instructor.list_teams()
