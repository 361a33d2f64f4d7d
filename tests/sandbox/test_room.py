"""A real disk that is too small: a tmpfs in a mount namespace of the test's own."""

import subprocess

import pytest
from projects import HARNESS, model

FILL = """
import time
try:
    with open('big', 'wb', buffering=0) as file:
        while True: file.write(bytes(2**20))
finally:
    time.sleep(1.5)
"""
# Its library hides the cause, as R and many file writers do.
WRITE_WHEN_FULL = """
import shutil, time
for _ in range(100):
    if shutil.disk_usage('.').free: time.sleep(0.01)
try:
    with open('small', 'wb') as file: file.write(bytes(5 * 2**20))
except OSError:
    raise RuntimeError('could not save') from None
"""


def run_with_disk(project, megabytes):
    (disk := project.folder.parent / "disk").mkdir()
    mount = f'mount -t tmpfs -o size={megabytes}m none "$0" && TMPDIR="$0" exec "$@"'
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, disk]
    if subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a tmpfs in a namespace")
    command = [*inside, *HARNESS, "run", "--jobs", "2"]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True, timeout=120)


def test_an_entry_that_fills_the_disk_fails_and_its_neighbour_does_not(project):
    project.submit("fills", model(fit=FILL))
    project.submit("neighbour", model(fit=WRITE_WHEN_FULL))
    assert run_with_disk(project, 120).returncode == 0
    results = project.results()
    assert (results["fills"]["status"], results["neighbour"]["status"]) == ("failed", "ok")
    assert "No space left" in results["fills"]["message"]


def test_a_disk_that_is_full_already_is_charged_to_no_team(project):
    project.submit("honest", model(fit=WRITE_WHEN_FULL))
    done = run_with_disk(project, 2)
    assert done.returncode == 2
    assert "no team's fault" in done.stderr
    assert "TMPDIR" in done.stderr
    assert not (project.folder / "leaderboard").exists()
