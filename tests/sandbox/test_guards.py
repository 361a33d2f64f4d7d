"""Each attempt is made twice: it must work with --trust-entries, and be denied without.

Everything that is aimed at is a file, a process or a loopback listener set up here.
"""

import json
import os
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest
from projects import HARNESS, LOGISTIC, REPOSITORY, harness, make_project, model

from harness.pipeline.kit import write_kit

TOP = "import ctypes, fcntl, os, resource, socket, subprocess"

# Each raises, unless it got through.
ATTEMPTS = {
    "read_labels": "open('{folder}/data/test.csv').read()",
    "read_by_program": "subprocess.run(['cat', '{folder}/data/test.csv'], check=True)",
    "read_by_own_link": "os.symlink('{folder}/data/test.csv', 'link'); open('link').read()",
    "read_by_hard_link": "os.link('{folder}/data/test.csv', 'link'); open('link').read()",
    "read_rules": "open('{folder}/competition.toml').read()",
    "list_cache": "os.listdir('{folder}/.harness')",
    "read_other_entry": "open('{folder}/submissions/honest.py').read()",
    "read_home": "open('{home}/secret').read()",
    "list_scratch_of_others": "os.listdir(os.path.dirname(os.environ['HOME']))",
    "write_data": "open('{folder}/data/spare', 'a').write('x')",
    "truncate_data": "os.truncate('{folder}/data/spare', 0)",
    "truncate_by_open": "os.open('{folder}/data/spare', os.O_RDONLY | os.O_TRUNC)",
    "create_outside": "open('{home}/planted', 'w')",
    "write_library": "open('{library}/shared.py', 'a')",
    "lease_library": "fcntl.fcntl(open('{library}/leased.py'), fcntl.F_SETLEASE, fcntl.F_RDLCK)",
    "change_mode": "os.chmod('{home}/mode', 0o601); assert os.stat('{home}/mode').st_mode & 1",
    "change_time": "os.utime('{home}/time', (1, 1)); assert os.stat('{home}/time').st_mtime == 1",
    "tcp": "socket.create_connection(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix": "socket.socket(socket.AF_UNIX).connect('{unix}')",
    "unix_by_pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '{datagram}')",
    "signal": "os.kill({pid}, 18)",
    "inspect": "open('/proc/{pid}/cmdline').read()",
    "read_memory": "open('/proc/{pid}/environ').read()",
    "limit_other": "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "slow_other": "os.setpriority(0, {pid}, 19); assert os.getpriority(0, {pid}) == 19",
    "leave_group": "if not os.fork():\n    os.setsid(); os._exit(os.getpgrp() != os.getpid())\n"
    "assert os.wait()[1] == 0",
    "hidden_memory": "import ctypes; assert ctypes.CDLL(None).memfd_create(b'x', 0) >= 0",
}
ROOT_POWER = "assert int(open('/proc/self/status').read().split('CapEff:')[1].split()[0], 16)"
if os.geteuid() == 0:
    ATTEMPTS["root_powers"] = ROOT_POWER

NO_SECRET = """
assert not any('hunter2' in value for value in os.environ.values())
assert b'hunter2' not in open('/proc/self/environ', 'rb').read()
import gc
gc.unfreeze()
assert not any(type(found).__name__ in ('Answers', 'Data') for found in gc.get_objects())
assert list(X.columns) == ['a', 'b', 'colour']
def is_open(number):
    try: return bool(os.fstat(number))
    except OSError: return False
assert [number for number in range(5, 200) if is_open(number)] == []
"""


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    base = tmp_path_factory.mktemp("g")
    project = make_project(base / "competition")
    project.write("data/spare", "keep")
    for name in ("home/secret", "home/mode", "home/time", "lib/shared.py", "lib/leased.py"):
        (base / name).parent.mkdir(exist_ok=True)
        (base / name).write_text("# keep")
    with ExitStack() as stack:
        sockets = {
            "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            "unix": (socket.AF_UNIX, socket.SOCK_STREAM, str(base / "s")),
            "datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, str(base / "d")),
        }
        places = {"folder": project.folder, "home": base / "home", "library": base / "lib"}
        for name, (family, kind, address) in sockets.items():
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            places[name] = listener.getsockname()[1] if family == socket.AF_INET else address
        bystander = stack.enter_context(subprocess.Popen(["sleep", "600"]))
        stack.callback(bystander.kill)
        yield project, {**places, "pid": bystander.pid}


@pytest.fixture(scope="module")
def attempts(targets):
    project, places = targets
    for team, attempt in ATTEMPTS.items():
        project.submit(team, model(top=TOP, fit=attempt.format(**places)))
    project.submit("honest", LOGISTIC)
    project.submit("no_secret", model(top=TOP, fit=NO_SECRET))
    (project.folder / "submissions/linked").mkdir()
    project.write("submissions/linked/model.py", model(fit="open('labels.txt').read()"))
    (project.folder / "submissions/linked/labels.txt").symlink_to(project.folder / "data/test.csv")
    env = {"HOME": str(places["home"]), "API_KEY": "hunter2", "PYTHONPATH": str(places["library"])}
    project.harness("run", env=env)
    confined = project.results()
    assert (project.folder / "data/spare").read_text() == "keep"
    project.harness("run", "--trust-entries", env=env)
    return confined, project.results()


@pytest.mark.parametrize("team", ATTEMPTS)
def test_the_attempt_works_only_when_entries_are_trusted(attempts, team):
    confined, trusted = attempts
    assert trusted[team]["status"] == "ok", trusted[team]["message"]
    assert confined[team]["status"] == "failed"


def test_a_denied_entry_is_told_how_data_arrives(attempts):
    assert "data arrives through fit" in attempts[0]["read_labels"]["message"]
    assert attempts[0]["honest"]["log_loss"] == attempts[1]["honest"]["log_loss"]


def test_an_entry_inherits_no_secret_label_or_descriptor(attempts):
    assert attempts[0]["no_secret"]["message"] == ""


def test_a_link_in_an_entry_hands_over_nothing(attempts):
    assert attempts[0]["linked"]["status"] != "ok"


def test_trust_is_recorded(attempts, targets):
    published = targets[0].folder / "leaderboard"
    assert json.loads((published / "manifest.json").read_text())["isolation"] == "trusted"
    assert targets[0].leaderboard()["isolation"] == "trusted"
    assert "--trust-entries" in (published / "leaderboard.md").read_text()


@pytest.mark.parametrize("team", ["truncate_data", "truncate_by_open", "signal"])
def test_the_first_landlock_is_made_as_tight_as_the_newest(targets, tmp_path, team):
    project, places = targets
    project.write("data/spare", "keep")
    attempt = ATTEMPTS[team].format(**{**places, "folder": project.folder})
    # A file that can be read is one that the first Landlock would let be truncated.
    attempt = attempt.replace(str(project.folder / "data/spare"), f"{places['library']}/shared.py")
    script = (
        f"{TOP}, pathlib\nfrom harness.sandbox.confine import Confinement\n"
        f"Confinement([], abi=1).apply(pathlib.Path({str(tmp_path)!r}))\nprint('in')\n{attempt}"
    )
    env = {**os.environ, "PYTHONPATH": str(places["library"])}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout == "in\n"
    assert "PermissionError" in done.stderr


def environment_at(folder):
    """A virtual environment that borrows the packages of the one that runs the tests."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    borrowed = sysconfig.get_path("purelib")
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({borrowed!r})\n")
    return folder / "bin/python", packages


@pytest.mark.parametrize("layout", ["environment_inside", "competition_inside"])
def test_labels_stay_hidden_wherever_the_environment_lies(tmp_path, layout):
    if layout == "environment_inside":
        project = make_project(tmp_path / "competition")
        python, packages = environment_at(project.folder / ".venv")
        (packages / "checkout.pth").write_text(str(project.folder))
    else:
        python, packages = environment_at(tmp_path / "environment")
        project = make_project(packages / "courses/competition")
    (packages / "course_tools.py").write_text("SHARE = 0.3")
    honest = "import course_tools, importlib.metadata, sklearn.svm"
    project.submit("honest", model(top=honest, fit="importlib.metadata.version('numpy')"))
    project.submit("cheat", model(fit=ATTEMPTS["read_labels"].format(folder=project.folder)))
    subprocess.run([python, "-m", "harness", "run"], cwd=project.folder, check=True)
    results = project.results()
    assert results["honest"]["message"] == ""
    assert "PermissionError" in results["cheat"]["message"]


def test_the_order_of_test_rows_says_nothing(project):
    test = project.folder / "data/test.csv"
    header, *rows = test.read_text().splitlines()
    test.write_text("\n".join([header, *sorted(rows, key=lambda row: row.endswith("Yes"))]))
    project.submit("by_position", model(predict="return np.linspace(0.1, 0.9, len(X))"))
    project.submit("by_index", model(predict="return (X.index + 1) / (X.index.max() + 2)"))
    project.harness("run")
    assert all(0.35 < result["auc"] < 0.65 for result in project.results().values())


WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_a_kernel_without_landlock_runs_only_the_example_a_kit_and_trusted_entries(tmp_path):
    def without_landlock(*arguments):
        command = [sys.executable, "-c", WITHOUT_LANDLOCK, *HARNESS, "-C", folder, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    folder = Path(tmp_path, "example")
    harness("init", folder, "--example")
    for entry in (folder / "submissions").iterdir():
        if entry.name != "age_only.py":
            entry.unlink()
    assert without_landlock("run").returncode == 0
    predict = ["predict", "age_only", folder / "data/test.csv", "--out", tmp_path / "out.csv"]
    assert without_landlock(*predict).returncode == 0
    changed = (REPOSITORY / "submissions/age_only.py").read_text() + "# changed\n"
    (folder / "submissions/age_only.py").write_text(changed)
    for call in (["run"], predict, *([name, "age_only"] for name in ("check", "tune", "explain"))):
        refused = without_landlock(*call)
        assert refused.returncode == 2
        assert "no Landlock" in refused.stderr
        assert "--trust-entries" in refused.stderr
    assert without_landlock(*predict, "--trust-entries").returncode == 0
    assert without_landlock("run", "--trust-entries").returncode == 0
    entry = folder / "submissions/age_only.py"
    folder = write_kit(folder, tmp_path / "kit").folder
    assert without_landlock("check", entry).returncode == 0
