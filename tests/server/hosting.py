"""A real `harness serve` on loopback, and teams that talk to it."""

import re
import signal
import subprocess
import time
from contextlib import closing

import httpx
from projects import HARNESS, harness, model

from harness.server.database import Database
from harness.server.teams import add_teams


def constant(probability):
    return model(predict=f"return np.full(len(X), {probability})")


def sloped(slope):
    """Better the nearer `slope` is to 1.5."""
    return model(predict=f"return 1 / (1 + np.exp(0.7 - {slope} * X['a'].to_numpy()))")


BROKEN = model(fit="print('my own words'); raise ValueError('<b>my secret idea</b>')")


def eventually(condition, seconds=90):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "it never came to pass"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, project):
        self.project = project
        self.journal = project.folder.parent / "journal.txt"
        self.http = httpx.Client(trust_env=False, timeout=90, verify=False)
        self.process, self.port = None, 0

    def start(self, *options, inside=()):
        with self.journal.open("a") as journal:
            self.process = subprocess.Popen(
                [*inside, *HARNESS, "serve", "--port", str(self.port), "--jobs", "2", *options],
                cwd=self.project.folder,
                stdout=subprocess.PIPE,
                stderr=journal,
                text=True,
            )
        with self.process.stdout as out:
            found = re.search(r"http://127\.0\.0\.1:(\d+)", out.readline())
        assert found, self.journal.read_text()
        self.url, self.port = found[0], int(found[1])
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        if self.process:
            self.stop()

    def teams(self, *names):
        with closing(Database(self.project.folder)) as database:
            return [Team(self, name, token) for name, token in add_teams(database, names).items()]

    def team(self, name):
        return self.teams(name)[0]

    def get(self, path, **options):
        return self.http.get(self.url + path, **options)

    def board(self):
        return {entry["team"]: entry for entry in self.get("/leaderboard.json").json()["entries"]}


class Team:
    def __init__(self, server, name, token):
        self.server, self.name, self.token = server, name, token
        self.headers = {"Authorization": f"Bearer {token}"}

    def send(self, content, name="model.py", nonce=""):
        return self.server.http.post(
            f"{self.server.url}/api/uploads",
            headers=self.headers,
            data={"nonce": nonce},
            files={"entry": (name, content)},
        )

    def result(self, number):
        def published():
            answer = self.server.get(f"/api/uploads/{number}?wait=20", headers=self.headers)
            upload = answer.json()["upload"]
            return upload["published"] and upload

        return eventually(published)

    def score(self, content, name="model.py"):
        answer = self.send(content, name)
        assert answer.status_code == 201, answer.text
        return self.result(answer.json()["upload"]["number"])

    def overview(self):
        return self.server.get("/api/team", headers=self.headers).json()

    def session(self):
        """A client that is signed in as a browser would be, and its forms' key."""
        client = httpx.Client(base_url=self.server.url, trust_env=False, timeout=90, verify=False)
        page = client.post("/sign-in", data={"token": self.token}, follow_redirects=True)
        return client, re.search(r'name="key" value="(\w+)"', page.text)[1]

    def submit(self, path, *options, expect=0):
        where = ("--server", self.server.url, "--token", self.token)
        return harness("submit", path, *where, *options, cwd=path.parent, expect=expect)

    def mirrored(self):
        folder = self.server.project.folder / "submissions"
        return {path.name: path.read_bytes() for path in folder.glob(f"{self.name}.*")}
