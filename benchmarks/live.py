"""A live competition on loopback: upload to score, and the leaderboard page under load."""

import argparse
import http.client
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.measure import HARNESS, WORK, import_seconds, print_table, time_call, time_command
from harness.competition.config import read_competition
from harness.competition.example import example_folder
from harness.server.client import Client
from harness.server.database import Database
from harness.server.teams import add_teams

FOLDER = WORK / "live"
ENTRY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from harness.models import DateFeatures, Preprocessor

def build():
    return make_pipeline(DateFeatures(), Preprocessor(), LogisticRegression(alpha={}))
"""


def make_competition(teams: int) -> list[str]:
    """From the example's synthetic training table. Returns the teams' tokens."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    rules = read_competition(example_folder()).rules.data
    table = ("--data", example_folder() / rules.train, "--target", rules.target)
    time_command([HARNESS, "init", FOLDER, *table, "--split", "60/40", "--private", "0.5"])
    with (FOLDER / "competition.toml").open("a") as file:
        file.write("\n[live]\ndaily_quota = 100\n")
    with closing(Database(FOLDER)) as database:
        return list(add_teams(database, [f"team {number}" for number in range(teams)]).values())


@contextmanager
def serving(folder: Path) -> Iterator[tuple[int, int]]:
    """The port, and the server's process id."""
    command = [HARNESS, "-C", str(folder), "serve", "--port", "0"]
    with (
        folder.with_suffix(".log").open("w") as journal,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=journal, text=True) as server,
    ):
        try:
            found = re.search(r":(\d+)/", server.stdout.readline() if server.stdout else "")
            assert found, f"the server did not start: see {journal.name}"
            yield int(found[1]), server.pid
        finally:
            server.terminate()


def score(client: Client, variant: float) -> dict[str, Any]:
    """Each variant is new to the cache."""
    team = client.upload("model.py", ENTRY.format(variant).encode())
    while team["upload"]["state"] in ("queued", "running"):
        team = client.wait(team["upload"]["number"], 30)
    assert team["upload"]["status"] == "ok", team["upload"]
    return team


def upload_to_score(client: Client, variants: list[float]) -> list[float]:
    seconds = []
    for variant in variants:
        time.sleep(2)
        taken, team = time_call(partial(score, client, variant))
        seconds.append(taken)
        # The server is idle only once the leaderboard has been drawn.
        client.wait(team["upload"]["number"], 30)
    return seconds


def page_times(port: int, seconds: float) -> list[float]:
    """A reader who asks for the page fifty times a second."""
    times, end = [], time.monotonic() + seconds
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        while time.monotonic() < end:
            start = time.perf_counter()
            connection.request("GET", "/", headers={"Accept-Encoding": "gzip"})
            response = connection.getresponse()
            assert response.read() and response.status == 200
            times.append(time.perf_counter() - start)
            time.sleep(0.02)
    return times


def class_uploads(clients: list[Client], seconds: float, round_number: int) -> None:
    """Every team uploads once, evenly over `seconds`, and waits for its score."""

    def one(index: int) -> None:
        time.sleep(seconds * index / len(clients))
        team = score(clients[index], round_number + index / 1000)
        clients[index].wait(team["upload"]["number"], 30)

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(one, range(len(clients))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    teams, minute, repeats = (12, 4, 2) if parser.parse_args().quick else (200, 60, 5)
    first, *tokens = make_competition(teams + 1)
    # The reader has a process of its own, so that the uploading threads do not hold it up.
    with serving(FOLDER) as (port, _), get_context("spawn").Pool(1) as reader:
        url = f"http://127.0.0.1:{port}"
        lone, clients = Client(url, first), [Client(url, token) for token in tokens]
        floor = import_seconds()
        at_first = upload_to_score(lone, [10.0 + n for n in range(repeats + 1)])

        rush_seconds, _ = time_call(lambda: class_uploads(clients, 0, round_number=1))
        with_class = upload_to_score(lone, [20.0 + n for n in range(repeats)])
        time.sleep(2)
        idle = reader.apply(page_times, (port, minute / 12))
        reading = reader.apply_async(page_times, (port, minute))
        class_uploads(clients, minute, round_number=2)
        busy = reading.get()

        for client in clients:
            team = client.team()
            assert [upload["status"] for upload in team["uploads"]] == ["ok", "ok"]
            assert team["quota_left"] == 98 and team["ranked"] == teams + 1

    uploads = {
        "the server's first": at_first[0],
        "one team on the leaderboard": statistics.median(at_first[1:]),
        f"{teams} teams on it": statistics.median(with_class),
    }
    print_table(
        [(case, seconds, floor, seconds / floor) for case, seconds in uploads.items()],
        ("upload to score, idle server", "seconds", "importing scikit-learn", "ratio"),
    )
    cuts = [statistics.quantiles(times, n=20) for times in (idle, busy)]
    print_table(
        [
            (name, 1000 * cuts[0][cut], 1000 * cuts[1][cut], cuts[1][cut] / cuts[0][cut])
            for name, cut in (("median", 9), ("95th percentile", 18))
        ],
        ("leaderboard page", "idle, ms", f"{teams} uploads in {minute} s, ms", "ratio"),
    )
    print(f"{teams} simultaneous uploads were all scored and listed in {rush_seconds:.1f} s.")
    print("No upload was lost or counted twice.")


if __name__ == "__main__":
    main()
