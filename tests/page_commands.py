"""Does what the blocks of a page of the manual say, as its reader would."""

import os
import re
import subprocess
from pathlib import Path

from projects import HARNESS

BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)


def steps(text):
    """Shell for each block of commands, and for each block whose first line names its file."""
    for language, block in BLOCK.findall(text):
        comment, _, rest = block.partition("\n")
        if language == "sh":
            yield block
        elif re.fullmatch(r"# \S+\.py", comment):
            yield f"cat > {comment.removeprefix('# ')} <<'END'\n{block}END"
        elif comment.startswith("# competition.toml: change this line"):
            setting = rest.partition(" =")[0]
            yield f"grep -q '^{setting} =' competition.toml"
            yield f"sed -i.old 's/^{setting} =.*/{rest.strip()}/' competition.toml"


def run_steps(script, folder):
    """Runs them in one shell, which stops at the first failure. Gives what it printed."""
    path = f"{Path(HARNESS[0]).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "\n".join(script)],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
