import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from projects import make_project, model
from server.hosting import Server, eventually, sloped

pytestmark = pytest.mark.long


def test_200_teams_upload_at_once_and_none_is_lost_or_counted_twice(tmp_path):
    project = make_project(tmp_path / "competition", rows=2000, private=True)
    with Server(project) as server:
        teams = server.teams(*(f"team {number}" for number in range(200)))
        sources = {team.name: sloped(number / 100) for number, team in enumerate(teams)}
        server.start()

        def send_twice(team):
            answers = [team.send(sources[team.name], nonce="retried") for _ in range(2)]
            assert server.get("/").is_success
            return [answer.json()["upload"]["number"] for answer in answers]

        with ThreadPoolExecutor(40) as pool:
            assert list(pool.map(send_twice, teams)) == [[1, 1]] * 200
            results = list(pool.map(lambda team: team.result(1), teams))

        board = server.board()
        assert len(board) == 200
        for team, result in zip(teams, results, strict=True):
            assert board[team.name]["log_loss"] == result["score"]["log_loss"]
            assert team.overview()["quota_left"] == 4
            assert team.mirrored() == {f"{team.name}.py": sources[team.name].encode()}


def test_20_kills_lose_no_acknowledged_upload_and_leave_none_stuck(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    project.add_rules("[live]\ndaily_quota = 1000")
    moments = random.Random(0)
    with Server(project) as server:
        teams = server.teams("a", "b", "c")
        acknowledged = {team.name: {} for team in teams}

        def keep_sending(team, dead):
            """What was cut off is sent again, as `harness submit` does."""
            own = acknowledged[team.name]
            while not dead.is_set():
                source = model(fit="import time; time.sleep(0.02)", top=f"# {team.name} {len(own)}")
                try:
                    answer = team.send(source, nonce="retried")
                except httpx.TransportError:
                    return
                own[answer.json()["upload"]["number"]] = source
                dead.wait(0.15)

        for kill in range(20):
            server.start()
            # Mostly the sandbox is still warming, so some rounds wait until it scores.
            if kill % 4 == 3:
                teams[0].result(min(kill, len(acknowledged["a"])))
            dead = threading.Event()
            with ThreadPoolExecutor(3) as pool:
                senders = [pool.submit(keep_sending, team, dead) for team in teams]
                time.sleep(moments.uniform(0.05, 0.6))
                server.stop(signal.SIGKILL)
                dead.set()
            for sender in senders:
                sender.result()

        server.start()
        for team in teams:
            own = acknowledged[team.name]
            eventually(lambda t=team: all(u["published"] for u in t.overview()["uploads"]))
            overview = team.overview()
            assert {upload["status"] for upload in overview["uploads"]} == {"ok"}
            assert list(own) == list(range(1, len(own) + 1)) and len(own) >= 10
            # The last one may have been stored without its acknowledgement getting out.
            assert len(overview["uploads"]) - len(own) in (0, 1)
            assert overview["quota_left"] == 1000 - len(overview["uploads"])
            stored = project.folder.glob(f"server/uploads/*/{team.name}.py")
            assert set(own.values()) <= {path.read_text() for path in stored}
        names = sorted(path.name for path in (project.folder / "submissions").iterdir())
        assert names == ["a.py", "b.py", "c.py"]


def test_an_upload_that_meets_a_full_disk_is_held_and_then_redone_at_no_cost(tmp_path):
    project = make_project(tmp_path / "competition", private=True)
    (disk := tmp_path / "disk").mkdir()
    mount = 'mount -t tmpfs -o size=2m none "$0" && TMPDIR="$0" exec "$@"'
    with_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    if subprocess.run([*with_small_disk, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs in a namespace")
    with Server(project) as server:
        team = server.team("honest")
        server.start(inside=with_small_disk)
        held = team.score(model(fit="with open('f', 'wb') as f: f.write(bytes(5 * 2**20))"))
        assert (held["state"], held["status"]) == ("held", None)
        assert "Free some space" in server.journal.read_text()
        assert "live skip" in project.harness("run", "--final", expect=2).stderr
        server.stop()

        server.start()
        assert team.result(1)["status"] == "ok"
        assert (team.overview()["quota_left"], team.overview()["attempts_left"]) == (5, 20)
