"""The installed software, on which a fit's result depends."""

import hashlib
import os
import platform
import re
import sys
from functools import cache
from pathlib import Path

from harness.sandbox.environment import PACKAGE, r_libraries


def installed_versions(*, with_r: bool) -> dict[str, str]:
    versions = {"python": platform.python_version(), **package_versions()}
    return versions | r_versions() if with_r else versions


@cache
def package_versions() -> dict[str, str]:
    """Read from folder names, which is a hundred times quicker than importlib.metadata."""
    versions: dict[str, str] = {}
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if found := re.fullmatch(r"([^-]+)-([^-]+).*\.(?:dist|egg)-info", name):
                versions.setdefault(re.sub(r"[_.]+", "-", found[1]).lower(), found[2])
    return dict(sorted(versions.items()))


@cache
def r_versions() -> dict[str, str]:
    """R's packages, named "R:package". Its own version is that of "R:base"."""
    versions = {}
    for library in r_libraries():
        for description in sorted(library.glob("*/DESCRIPTION")):
            if found := re.search(rb"^Version:\s*([\d.-]+)", description.read_bytes(), re.M):
                versions[f"R:{description.parent.name}"] = found[1].decode()
    return versions


def forget_versions() -> None:
    """A notebook may install a package between two runs."""
    package_versions.cache_clear()
    r_versions.cache_clear()


@cache
def source_digest(*rooms: str) -> str:
    """Of our own code, which an install from git changes without a new version number."""
    digest = hashlib.sha256()
    for room in rooms:
        for folder, subfolders, names in os.walk(PACKAGE / room):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__", "example"})
            for name in sorted(names):
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()
