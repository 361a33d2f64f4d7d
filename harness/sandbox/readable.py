"""Which paths an entry may read: programs and libraries, less whatever is hidden among them."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.sandbox.environment import PACKAGE, r_home, r_libraries

_UNDER_A_PREFIX = (
    *("bin", "lib", "lib64", "libexec", "pyvenv.cfg"),
    *("share/R", "share/fontconfig", "share/fonts", "share/locale", "share/zoneinfo"),
)
_SYSTEM = (
    *("/etc/R", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
    *("/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/timezone"),
    *("/dev/random", "/dev/urandom", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"),
    # joblib counts its cores from these.
    "/sys/fs/cgroup/cpu.max",
    *("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
)


@dataclass(frozen=True)
class Readable:
    trees: list[str]
    files: list[str]
    listed: list[str]
    """Folders whose names alone can be read, as Python's import needs."""


def readable_paths(hidden: Iterable[Path]) -> Readable:
    secrets = {Path(os.path.realpath(path)) for path in hidden}
    libraries = _resolved(
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
    prefixes = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
    roots = libraries | _resolved(
        *(Path(prefix, part) for prefix in prefixes for part in _UNDER_A_PREFIX),
        *_SYSTEM,
        *r_libraries(),
        r_home() or PACKAGE,
        PACKAGE,
    )
    # A project on the import path holds more than code: its history, its data, its keys.
    projects = {path for path in _resolved(*sys.path) - libraries - secrets if path.is_dir()}
    for project in projects:
        roots |= _resolved(*filter(_is_importable, project.iterdir()))
    granted = {path for root in roots for path in _without(root, secrets)}
    # Each entry pays for each rule, and one inside an allowed tree adds nothing.
    allowed = sorted(path for path in granted if granted.isdisjoint(path.parents))
    open_projects = {path for path in projects if not _holds_any(path, secrets)}
    return Readable(
        trees=[str(path) for path in allowed if path.is_dir()],
        files=[str(path) for path in allowed if not path.is_dir()],
        listed=[str(path) for path in (libraries - secrets) | open_projects],
    )


def _resolved(*paths: str | Path) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}


def _is_importable(path: Path) -> bool:
    return path.suffix in (".py", ".so", ".dist-info") or os.path.isfile(path / "__init__.py")


def _holds_any(folder: Path, secrets: set[Path]) -> bool:
    return any(secret.is_relative_to(folder) for secret in secrets)


def _without(root: Path, secrets: set[Path]) -> Iterator[Path]:
    """The kernel can only allow whole trees, so allow the siblings on the way to each secret."""
    if not _holds_any(root, secrets):
        yield root
    elif root not in secrets and root.is_dir():
        for child in root.iterdir():
            if not child.is_symlink():
                yield from _without(child, secrets)
