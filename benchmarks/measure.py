"""What every benchmark measures with."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

WORK = Path(__file__).parent / ".work"
HARNESS = str(Path(sys.executable).with_name("harness"))


@dataclass(frozen=True, order=True)
class Measure:
    seconds: float
    peak_mb: float
    """The largest resident size of any one process that the command started."""
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, {self.peak_mb:,.0f} MB"


def real_data() -> Path:
    if not (folder := os.environ.get("HARNESS_REAL_DATA")):
        sys.exit("Set HARNESS_REAL_DATA to the folder of real tables (see docs/speed.md).")
    return Path(folder).resolve()


# A child's peak memory starts at its parent's, so a small Python stands between the two.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - start, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
open(sys.argv[1], "w").write(" ".join(map(str, figures)))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def time_command(argv: Sequence[str | Path], cwd: Path | None = None) -> Measure:
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *argv],
            cwd=cwd,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        if done.returncode:
            sys.exit(f"{argv} failed:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return Measure(*map(float, figures.read().split()))


def time_call[Result](function: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def import_seconds() -> float:
    """How long a fresh Python takes to import scikit-learn: the median of three."""
    argv = [sys.executable, "-c", "import sklearn.linear_model"]
    return statistics.median(time_command(argv).seconds for _ in range(3))


def print_table(rows: Sequence[Sequence[Any]], headers: Sequence[str]) -> None:
    print(tabulate(rows, headers, tablefmt="github", floatfmt=".2f"), end="\n\n", flush=True)
