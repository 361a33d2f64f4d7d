"""What entries run in: their variables, and where their interpreters are."""

import os
import shutil
import site
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

# Only what programs need to start. Every other variable may be a secret.
_INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT", "PATHEXT"),
    *("TMPDIR", "TEMP", "TMP", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
    *("R_HOME", "R_LIBS", "R_LIBS_SITE", "R_LIBS_USER"),
)
_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS"),
    *("POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"),
)


def entry_variables() -> dict[str, str]:
    search_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **dict.fromkeys(_THREAD_COUNTS, "1"),
        # Makes every n_jobs sequential, so that sums come out the same on any machine.
        "JOBLIB_MULTIPROCESSING": "0",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in search_path if path),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "MPLBACKEND": "Agg",
        # Arrow's own allocators start threads, which a fork leaves behind.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
        # A new process pays for each page that it touches: take huge ones, and reuse freed ones.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432"
        ":glibc.malloc.trim_threshold=67108864",
    }


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the current folder, which may hold strangers' files, off the import path.
    return [sys.executable, "-P", "-u", "-m", module, *arguments]


def r_home() -> Path | None:
    if not (program := shutil.which("Rscript")):
        return None
    prefix = Path(program).resolve().parents[1]
    homes = (prefix / "lib/R", prefix / "lib64/R", prefix)
    return next((home for home in homes if (home / "library").is_dir()), None)


def r_libraries() -> list[Path]:
    if not (home := r_home()):
        return []
    named = os.pathsep.join(os.environ.get(f"R_LIBS{kind}", "") for kind in ("", "_SITE", "_USER"))
    usual = [home / "library", home / "site-library", Path("/usr/local/lib/R/site-library")]
    return [*usual, *(Path(folder) for folder in named.split(os.pathsep) if folder)]
