import os
import signal
import subprocess
import time

import psutil
import pytest
from projects import HARNESS, make_project, model

SLEEP = "import time; time.sleep(600)"
EAT = "import time; kept = np.ones(200 * 2**17); time.sleep(600)"

TOO_SLOW = {
    "import": model(top=SLEEP),
    "fit": model(fit=f"import os; os.fork(); {SLEEP}"),
    "predict": model(predict=SLEEP),
}
TOO_LARGE = {
    "eats": (model(fit="kept = []\nwhile True: kept.append(np.ones(2**20))"), "memory", "500 MB"),
    "eats_in_children": (model(fit=f"import os; os.fork(); os.fork(); {EAT}"), "memory", "500 MB"),
    "one_file": (
        model(fit="f = open('big', 'wb'); f.seek(2**31); f.write(b'x'); f.flush()"),
        "failed",
        "disk limit of 1,024 MB",
    ),
    "many_files": (
        model(fit=f"for n in range(25_000): open(str(n), 'w').close()\n{SLEEP}"),
        "failed",
        "20,000 files",
    ),
    "deleted_files": (
        model(
            fit="import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(12)]\n"
            f"for file in files * 10: file.write(bytes(10 * 2**20))\n{SLEEP}"
        ),
        "failed",
        "disk limit",
    ),
    "deep_folders": (
        model(fit=f"import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')\n{SLEEP}"),
        "failed",
        "disk limit",
    ),
    "processes": (
        model(
            fit=f"import subprocess as s\nfor _ in range(200): s.Popen(['sleep', '600'])\n{SLEEP}"
        ),
        "failed",
        "64 processes",
    ),
}


def run_with_scratch(project, *arguments, env=()):
    (scratch := project.folder.parent / "scratch").mkdir()
    project.harness("run", *arguments, env={"TMPDIR": str(scratch), **dict(env)})
    assert os.listdir(scratch) == []
    assert processes_using(scratch) == []
    return project.results()


def processes_using(scratch):
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("TMPDIR", "").startswith(str(scratch))
    ]


def test_an_entry_that_never_ends_times_out_at_any_stage_and_is_tried_again(project):
    project.add_rules("[limits]\nseconds = 1.5")
    for stage, source in TOO_SLOW.items():
        project.submit(stage, source)
    for stage, result in run_with_scratch(project, "--jobs", "3").items():
        assert result["status"] == "timeout"
        assert f"in {stage}: stopped at the time limit of 1.5 seconds" in result["message"]
    assert not list((project.folder / ".harness").glob("runs/*"))


@pytest.fixture(scope="module")
def greedy(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("greedy") / "competition")
    project.add_rules("[limits]\nmemory_mb = 500\nseconds = 60")
    for team, (source, _, _) in TOO_LARGE.items():
        project.submit(team, source)
    shares = "import os, time\nfor _ in range(8):\n    if not os.fork(): time.sleep(600)\n"
    project.submit("shares_pages", model(fit=shares + "time.sleep(0.3)"))
    yields = "while os.getpriority(os.PRIO_PROCESS, 0) < 19: time.sleep(0.01)"
    project.submit("yields", model(fit=shares + yields))
    return run_with_scratch(project)


@pytest.mark.parametrize("team", TOO_LARGE)
def test_a_greedy_entry_is_stopped_at_a_named_limit(greedy, team):
    _, status, limit = TOO_LARGE[team]
    assert greedy[team]["status"] == status
    assert limit in greedy[team]["message"]


def test_forked_helpers_are_not_charged_for_shared_pages(greedy):
    assert greedy["shares_pages"]["status"] == "ok"


def test_an_entry_with_many_processes_gives_way_to_its_neighbours(greedy):
    assert greedy["yields"]["status"] == "ok"


@pytest.mark.parametrize("start", ["fork", "fresh"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_run_leaves_no_process_and_no_scratch(project, tmp_path, start, stop):
    child = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True)"
    project.submit("waits", model(fit=f"{child}\nopen('running', 'w').close()\n{SLEEP}"))
    (scratch := tmp_path / "scratch").mkdir()
    run = subprocess.Popen(
        [*HARNESS, "run"],
        cwd=project.folder,
        env={**os.environ, "TMPDIR": str(scratch), "HARNESS_START": start},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: list(scratch.glob("*/entry/running")))
    os.killpg(run.pid, stop)
    assert b"Traceback" not in run.communicate(timeout=60)[1]
    if stop == signal.SIGKILL:
        wait_until(lambda: not processes_using(scratch))
    else:
        assert run.returncode == 130
    assert processes_using(scratch) == []
    assert os.listdir(scratch) == []
    assert not (project.folder / "leaderboard").exists()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_fresh_interpreters_give_the_same_leaderboard_and_hold_the_limits(project):
    project.add_rules("[limits]\nmemory_mb = 500")
    project.submit("unseeded", model(predict="return np.random.rand(len(X)) / (hash('a') % 5 + 1)"))
    project.submit("eats", TOO_LARGE["eats"][0])
    project.submit("peeks", model(fit=f"open({str(project.folder / 'data/test.csv')!r})"))
    fresh = run_with_scratch(project, env={"HARNESS_START": "fresh"})
    assert [result["status"] for result in fresh.values()] == ["ok", "memory", "failed"]
    project.harness("run", "--no-cache")
    assert project.results() == fresh
