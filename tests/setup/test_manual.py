import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from projects import HARNESS, REPOSITORY, Project


@pytest.mark.long
def test_the_instructors_path_works_as_printed(tmp_path):
    manual = (REPOSITORY / "docs/instructors.md").read_text(encoding="utf-8")
    script = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1]
    shutil.copy(REPOSITORY / "data/train.csv", tmp_path / "visits.csv")
    path = f"{Path(HARNESS[0]).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    final = Project(tmp_path / "lab").leaderboard("leaderboard-final")
    assert (final["scored"], final["rows"]) == ("private", 500)
    assert final["entries"][0]["beats_baseline"]["log_loss"]
