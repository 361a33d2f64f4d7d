"""The live commands late in a large competition, and at a tenth of its size.

The tables are synthetic, and so are the earlier uploads' predictions, which are written straight
into the database.
"""

import argparse
import hashlib
import json
import shutil
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.live import serving
from benchmarks.measure import HARNESS, WORK, print_table, time_command
from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.scoring.score import score
from harness.server.client import Client
from harness.server.database import Database
from harness.server.teams import all_teams, replace_token

# Rows, teams, and uploads per team.
SHAPES = {
    "teams": [(5000, 100, 50), (5000, 1000, 50)],
    "rows": [(100_000, 40, 10), (1_000_000, 40, 10)],
}
ENTRY = """
import numpy as np

class Model:
    def fit(self, X, y):
        pass

    def predict_proba(self, X):
        return 1 / (1 + np.exp(-{} * X["x0"].to_numpy()))

def build():
    return Model()
"""


def make_lab(lab: Path, rows: int, teams: int) -> None:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 10)).round(4)).add_prefix("x")
    table["y"] = (random.random(rows) < 1 / (1 + np.exp(-table["x0"]))).astype(int)
    table.to_parquet(lab.parent / "table.parquet")
    split = ("--split", "75/25", "--private", "0.5", "--seed", "0")
    time_command(
        [HARNESS, "init", lab, "--data", lab.parent / "table.parquet", "--target", "y", *split]
    )
    students = (f"student {n},team{n // 3}\n" for n in range(3 * teams))
    (lab.parent / "roster.csv").write_text("student,team\n" + "".join(students))


def add_earlier_uploads(lab: Path, each: int) -> str:
    """Returns a token of the first team, whose next upload will be its best."""
    data, random = load_data(read_competition(lab)), np.random.default_rng(0)
    assert data.answers
    labels = data.answers.labels[data.answers.public]
    signal = data.split.X_test["x0"].to_numpy()[data.answers.public]
    with closing(Database(lab)) as database:
        teams = all_teams(database)
        with database.transaction():
            for number in range(1, each + 1):
                for team in teams:
                    path = database.folder / f"uploads/{team.id}-{number}/{team.name}.py"
                    path.parent.mkdir(parents=True)
                    path.write_text(ENTRY.format(random.random()))
                    digest = hashlib.sha256(path.read_bytes()).hexdigest()
                    noise = random.normal(scale=random.uniform(0.7, 2), size=len(labels))
                    public = 1 / (1 + np.exp(noise - signal))
                    database.rows(
                        "INSERT INTO uploads (team, number, receipt, filename, path, digest, "
                        "arrived, state, cost, status, score, shown) "
                        "VALUES (?1, ?2, ?2, 'model.py', ?3, ?4, 0, 'done', 'quota', 'ok', ?5, 1)",
                        team.id,
                        number,
                        path.relative_to(database.folder).as_posix(),
                        digest,
                        json.dumps(asdict(score(labels, public, 0.5).rounded(3))),
                    )
                    statement = "INSERT INTO outputs VALUES (last_insert_rowid(), ?, 'ok')"
                    database.rows(statement, public.tobytes())
        return replace_token(database, teams[0])


def measure(work: Path, rows: int, teams: int, each: int) -> dict[str, str]:
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    lab, found = work / "lab", {}
    make_lab(lab, rows, teams)

    def command(text: str) -> None:
        found[text] = str(time_command([HARNESS, *text.split()], lab))

    def since(name: str, start: float, cpu_start: float) -> None:
        found[name] = (
            f"{time.perf_counter() - start:.2f} s, {cpu() - cpu_start:.2f} s of CPU, "
            f"{server.memory_info().rss / 2**20:,.0f} MB"
        )

    def cpu() -> float:
        return float(sum(server.cpu_times()[:2]))

    command("teams add --roster ../roster.csv")
    # A first start notes the rules, and a second fills submissions/.
    with serving(lab):
        pass
    token = add_earlier_uploads(lab, each)
    with serving(lab):
        pass
    start = time.perf_counter()
    with serving(lab) as (port, pid):
        server, client = psutil.Process(pid), Client(f"http://127.0.0.1:{port}", token)
        since("serve, until it answers", start, 0)
        for slope in (0.5, 1):
            time.sleep(6)
            began = time.perf_counter(), cpu()
            upload = client.upload("model.py", ENTRY.format(slope).encode())["upload"]
            while not upload["status"]:
                upload = client.wait(upload["number"], 30)["upload"]
            since("upload to score", *began)
            while not upload["published"]:
                upload = client.wait(upload["number"], 30)["upload"]
            since("upload to leaderboard", *began)
    for text in (
        "teams list",
        "live history team0",
        "live disqualify team1",
        "live backup ../copy",
    ):
        command(text)
    found["cp -r server"] = str(time_command(["cp", "-r", "server", "../plain"], lab))
    command("live rescore --all")
    command("live queue")
    with serving(lab) as (port, pid), closing(Database(lab)) as database:
        server = psutil.Process(pid)
        for name, count in (("", 10), ("rescoring 100 uploads", 110)):
            began = time.perf_counter(), cpu()
            while database.value("SELECT count(*) FROM uploads WHERE state = 'done'") < count:
                time.sleep(0.05)
            if name:
                since(name, *began)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--work", type=Path, default=WORK)
    arguments = parser.parse_args()
    for shape in arguments.shape or SHAPES:
        columns = [
            measure(arguments.work.resolve() / "live-scale", *size) for size in SHAPES[shape]
        ]
        sizes = [
            f"{rows:,} rows, {teams:,} x {each} uploads" for rows, teams, each in SHAPES[shape]
        ]
        print_table([(name, *(one[name] for one in columns)) for name in columns[0]], ("", *sizes))


if __name__ == "__main__":
    main()
