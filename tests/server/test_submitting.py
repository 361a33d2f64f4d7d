import io
import json
import os
import re
import socket
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from projects import harness, model
from server.hosting import BROKEN, Team, constant, eventually, sloped
from sklearn.metrics import log_loss


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_team_that_is_added_submits_a_folder_and_reads_its_public_score(server, tmp_path):
    token = server.project.harness("teams", "add", "Ada & <b>Bo").stdout.splitlines()[-1]
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "model.py").write_text("from helper import build")
    (folder / "helper.py").write_text(sloped(1.5))

    printed = Team(server, "Ada & <b>Bo", token).submit(folder).stdout

    public = pd.read_csv(server.project.folder / "data/test.csv").query("Usage == 'Public'")
    expected = round(log_loss(public.y == "Yes", 1 / (1 + np.exp(0.7 - 1.5 * public.a))), 3)
    assert f"Public score: log-loss {expected:.3f}," in printed
    assert server.board()["Ada & <b>Bo"]["log_loss"] == expected
    assert (server.project.folder / "submissions/Ada & <b>Bo.zip").is_file()
    stored = [path for path in (server.project.folder / "server").rglob("*") if path.is_file()]
    assert not any(token.encode() in path.read_bytes() for path in [*stored, server.journal])


def test_a_failed_entry_tells_its_team_why_and_never_replaces_a_good_one(server, tmp_path):
    team = server.team("steady")
    good = team.score(sloped(1))
    (tmp_path / "model.py").write_text(BROKEN)

    done = team.submit(tmp_path / "model.py", expect=1)

    assert done.stderr.count("ValueError: <b>my secret idea") == 1 and "my own words" in done.stderr
    assert "model.py, line" in done.stderr and "steady.py" not in done.stderr
    assert "2 scored entries and 3 attempts" in done.stdout
    assert "Upload 2 was not scored (failed)" in done.stderr
    assert server.board()["steady"]["log_loss"] == good["score"]["log_loss"]
    assert team.mirrored() == {"steady.py": sloped(1).encode()}


def test_predictions_and_notebooks_are_entries_too(server):
    team = server.team("forms")
    test = pd.read_csv(server.project.folder / "data/test.csv").sample(frac=1, random_state=0)
    table = pd.DataFrame({"id": test.id, "probability": 1 / (1 + np.exp(0.7 - 1.5 * test.a))})
    cell = {"cell_type": "code", "source": sloped(0.3), "metadata": {}, "outputs": []}
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})

    assert team.score(notebook, "Untitled (2).ipynb")["status"] == "ok"
    assert list(team.mirrored()) == ["forms.ipynb"]
    assert team.score(table.to_csv(index=False), "mine.csv")["status"] == "ok"
    assert list(team.mirrored()) == ["forms.csv"]
    assert server.board()["forms"]["refit"] is False


def test_the_best_counts_until_the_team_picks_another(server):
    team = server.team("picky")
    scores = [team.score(sloped(slope))["score"]["log_loss"] for slope in (0.2, 1.5)]
    team.score(BROKEN)
    client, key = team.session()
    assert team.overview()["counts"] == 2

    assert client.post("/pick", data={"key": key, "upload": 3}).status_code == 409
    assert client.post("/pick", data={"key": key, "upload": 9}).status_code == 404
    assert client.post("/pick", data={"key": key, "upload": 1}).status_code == 303
    team.score(sloped(1.4))
    assert server.board()["picky"]["log_loss"] == scores[0]
    assert team.mirrored() == {"picky.py": sloped(0.2).encode()}

    client.post("/pick", data={"key": key, "upload": "best"})
    assert server.board()["picky"]["log_loss"] <= scores[1]


def test_simultaneous_uploads_get_exactly_the_quota(server):
    team = server.team("rush")
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda n: team.send(constant(0.3 + n / 100)), range(12)))

    assert sorted(answer.status_code for answer in answers) == [201] * 3 + [429] * 9
    refused = next(answer for answer in answers if answer.status_code == 429)
    assert "quota of scored entries (3)" in refused.json()["refused"]
    assert int(refused.headers["Retry-After"]) > 0
    assert len(list((server.project.folder / "server/uploads").glob("*/rush.py"))) == 3


def test_failing_entries_cost_no_quota_but_meet_the_cap_on_attempts(server):
    team = server.team("stubborn")
    for _ in range(5):
        assert team.score(BROKEN)["status"] == "failed"

    assert team.overview()["quota_left"] == 3
    assert "cap on attempts (5)" in team.send(sloped(1)).json()["refused"]


def test_an_upload_that_is_sent_again_counts_once(server):
    team = server.team("twice")
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: team.send(sloped(1), nonce="same"), range(4)))

    assert [answer.json()["upload"]["number"] for answer in answers] == [1] * 4
    assert team.send(sloped(2), nonce="same").json()["upload"]["number"] == 2
    assert len(list((server.project.folder / "server/uploads").glob("*/twice.py"))) == 2


@pytest.mark.parametrize(
    ("name", "content", "status", "reason"),
    [
        ("model.py", b"#" * (2**20 + 1), 413, "limit of 1 MB"),
        ("model.py", b"#" * 2**22, 413, "limit of 1 MB"),
        ("model.py", b"", 422, "model.py is empty"),
        ("report.pdf", b"%PDF", 422, '"report.pdf" is not an entry'),
        ("work.zip", b"not a zip", 422, "work.zip is not a zip file"),
        ("work.zip", zipped({"../model.py": "x"}), 422, "leaves its folder"),
        ("work.zip", zipped({"notes.txt": "x"}), 422, "model.py"),
    ],
    ids=["just over", "far over", "empty", "no entry", "damaged", "escaping", "no model"],
)
def test_an_unusable_upload_is_refused_at_no_cost(server, request, name, content, status, reason):
    team = server.team(request.node.callspec.id)

    answer = team.send(content, name)

    assert (answer.status_code, reason in answer.json()["refused"]) == (status, True), answer.text
    assert team.overview()["attempts_left"] == 5
    assert not list((server.project.folder / "server/uploads").glob(f"*/{team.name}.*"))


def test_malformed_uploads_without_end_are_slowed_down(server):
    team = server.team("noisy")

    statuses = [team.send(b"not a zip", "work.zip").status_code for _ in range(21)]

    assert statuses == [422] * 20 + [429]


def test_a_huge_upload_is_refused_before_its_body_is_sent(server):
    team = server.team("huge")
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(
            f"POST /api/uploads HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer {team.token}\r\n"
            f"Content-Length: {10**12}\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_no_stated_length_or_of_no_form_is_refused(server):
    team = server.team("odd")
    head = b'--x\r\nContent-Disposition: form-data; name="other"; filename="a.py"\r\n\r\n'

    def post(content, kind="multipart/form-data; boundary=x"):
        headers = {**team.headers, "Content-Type": kind}
        return server.http.post(f"{server.url}/api/uploads", content=content, headers=headers)

    assert post(iter([head, *[b"#" * 2**16] * 32])).status_code == 413
    assert post(b"scrambled").status_code == 400
    assert post(b"{}", "application/json").status_code == 400
    assert post(head.replace(b"other", b"entry") + b"cut off half way").status_code == 400


def test_submit_explains_a_wrong_token_address_or_path(server, tmp_path):
    entry = tmp_path / "model.py"
    entry.write_text(sloped(1))

    def fault(path, url):
        return harness("submit", path, "--server", url, "--token", "abc", expect=2).stderr

    assert "token is not valid" in fault(entry, server.url + "/team")
    assert "not as `harness serve` does" in fault(entry, server.url + "/elsewhere")
    assert "no web address" in fault(entry, "localhost:8000")
    assert "There is no file" in fault(tmp_path / "absent.py", server.url)


def test_public_files_hold_only_rounded_scores_and_nothing_a_team_wrote(server):
    near, nearer, broken = server.teams("near", "nearer", "broken")
    near.score(sloped(0.9))
    nearer.score(sloped(0.900001))
    broken.score(BROKEN)

    document = server.get("/leaderboard.json").json()
    board = server.board()
    assert (document["format"], document["scored"], document["rows"]) == (1, "public", 500)
    assert {**board["near"], "team": "nearer"} == board["nearer"]
    assert board["near"]["confusion"] is None
    assert (board["broken"]["status"], board["broken"]["rank"]) == ("failed", None)
    for path in ("/", "/leaderboard.json", "/leaderboard.csv", "/leaderboard.md"):
        text = server.get(path).text
        assert "secret idea" not in text and "own words" not in text
        share = f"{document['baseline']['probability']}"
        assert not re.findall(r"\b0\.\d{4,}", text.replace(share, "")), path
    assert server.get("/team.html").status_code == 404


def test_a_log_is_for_its_own_team_and_an_entry_cannot_read_the_servers_files(server):
    owner, other = server.teams("owner", "other")
    folder = server.project.folder
    owner.score(BROKEN)
    curious = other.score(
        model(fit=f"print(open({str(folder / 'server/live.db')!r}, 'rb').read())")
    )
    other.score(model(predict="print(list(X.columns)); return np.full(len(X), 0.3)"))

    own_log = owner.session()[0].get("/log?upload=1")
    client, _ = other.session()
    assert "my own words" in own_log.text
    assert own_log.headers["Content-Type"].startswith("text/plain")
    assert curious["status"] == "failed"
    assert not re.search("my own words|SQLite", client.get("/log?upload=1").text)
    assert "['a', 'b', 'colour']" in client.get("/log?upload=2").text
    assert server.get("/log?upload=1").status_code == 401
    for path in ("/data/test.csv", "/server/live.db", "/assets/%2e%2e/submissions/owner.py"):
        assert client.get(path).status_code == 404
    private = [folder / "server", folder / "server/live.db", *folder.glob("server/uploads/**/*")]
    assert not any(stat.S_IMODE(os.stat(path).st_mode) & 0o077 for path in private)


def test_the_kit_needs_a_sign_in_and_holds_no_test_label(server):
    client, _ = server.team("kitted").session()

    with zipfile.ZipFile(io.BytesIO(client.get("/kit.zip").content)) as kit:
        test = pd.read_csv(kit.open("kit/data/test.csv"))

    assert list(test.columns) == ["id", "a", "b", "colour"]
    assert server.get("/kit.zip").status_code == 401


def test_an_upload_that_cannot_be_stored_is_refused_at_no_cost(server):
    team = server.team("no room")
    team.score(sloped(1))
    uploads = server.project.folder / "server/uploads"
    aside = uploads.rename(uploads.with_name("aside"))
    uploads.touch()
    answer = team.send(sloped(2))
    uploads.unlink()
    aside.rename(uploads)

    assert answer.status_code == 503 and "cannot store" in answer.json()["refused"]
    assert team.overview()["attempts_left"] == 4


def test_a_sandbox_that_dies_is_replaced_at_no_cost_to_the_team(server):
    team = server.team("unlucky")
    eventually(lambda: "empty" in server.project.harness("live", "queue").stdout)
    for child in psutil.Process(server.process.pid).children(recursive=True):
        child.kill()

    assert team.score(sloped(0.77))["status"] == "ok"
    assert team.overview()["attempts_left"] == 4
