"""Whether this kernel can confine entries."""

import ctypes
import sys
from functools import cache

lazy import py_landlock

_PR_GET_SECCOMP = 21


@cache
def confinement_obstacle() -> str:
    """Why entries cannot be confined here, or an empty string."""
    if sys.platform != "linux":
        return "only Linux has the kernel features that harness confines entries with"
    try:
        py_landlock.get_abi_version()
    except py_landlock.LandlockError, OSError:
        return "the kernel has no Landlock (it needs Linux 5.13 or newer, with Landlock enabled)"
    if ctypes.CDLL(None).prctl(_PR_GET_SECCOMP, 0, 0, 0, 0) < 0:
        return "the kernel has no seccomp"
    try:
        ctypes.CDLL("libseccomp.so.2")
    except OSError:
        return "the library libseccomp is missing (install the package libseccomp2 or libseccomp)"
    return ""
