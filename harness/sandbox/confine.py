"""Lock the calling process in, for good. Linux only, and before it starts any thread."""

import ctypes
import os
import struct
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import MIN_SCOPE_ABI, get_supported_fs, get_supported_scope
from py_landlock.prctl import set_no_new_privs

from harness.sandbox import syscalls
from harness.sandbox.readable import readable_paths
from harness.sandbox.semaphores import use_private_semaphores

_READ_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE
_READ_TREE = _READ_FILE | AccessFs.READ_DIR
_DEVICES = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV

_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _BYTES_PER_INSTRUCTION = 22, 2, 8
_CAPABILITY_VERSION = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


class Confinement:
    """Prepared once; applied by each entry's process."""

    def __init__(self, hidden: Iterable[Path], abi: int | None = None) -> None:
        self._abi = landlock.ABIVersion(abi or landlock.get_abi_version())
        self._guarded = get_supported_fs(self._abi)
        readable = readable_paths(hidden)
        self._rules = [
            *((path, int(_READ_TREE)) for path in readable.trees),
            *((path, int(_READ_FILE)) for path in readable.files),
            *((path, int(AccessFs.READ_DIR)) for path in readable.listed),
            (os.devnull, int(AccessFs.READ_FILE | AccessFs.WRITE_FILE)),
            ("/proc/self", int(_READ_TREE)),
        ]
        self._filter = syscalls.compile_filter()

    def apply(self, scratch: Path) -> None:
        set_no_new_privs()
        self._restrict_files(scratch)
        # Root keeps its user id, since Python may live in its home, but none of its powers.
        _check(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)))
        # Fails now, as the machine's fault, if only those powers made the libraries readable.
        Path(landlock.__file__).read_bytes()
        if self._abi < MIN_SCOPE_ABI:
            syscalls.close_older_kernels_gaps(truncation=AccessFs.TRUNCATE not in self._guarded)
        code = ctypes.create_string_buffer(self._filter)
        length = len(self._filter) // _BYTES_PER_INSTRUCTION
        program = struct.pack("HP", length, ctypes.addressof(code))
        _check(_libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program, 0, 0))
        use_private_semaphores()
        # To word any failed import, Python would list each folder on the import path, and die on
        # one that holds a competition.
        vars(traceback)["_find_incompatible_extension_module"] = lambda name: None

    def _restrict_files(self, scratch: Path) -> None:
        guards = landlock.RulesetAttr()
        guards.handled_access_fs = self._guarded
        guards.scoped = get_supported_scope(self._abi)
        ruleset = landlock.create_ruleset(guards)
        rule = landlock.PathBeneathAttr()
        for path, access in [*self._rules, (str(scratch), int(self._guarded & ~_DEVICES))]:
            # A path that has gone, or that this user cannot reach, needs no rule.
            with suppress(FileNotFoundError, PermissionError):
                rule.parent_fd = os.open(path, os.O_PATH)
                rule.allowed_access = access
                landlock.add_rule(ruleset, rule)
                os.close(rule.parent_fd)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
