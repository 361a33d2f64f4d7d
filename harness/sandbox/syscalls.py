"""The system calls left to an entry. Landlock guards files; this filter guards the rest."""

import errno
import os
import socket
import tempfile
from contextlib import suppress

import pyseccomp as seccomp

# A list of what is allowed, so that a call added by a later kernel is closed by default.
_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile
    copy_file_range creat close close_range dup dup2 dup3 pipe pipe2 flock fsync fdatasync
    ftruncate fadvise64 readahead stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    mknod mknodat getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
    brk mmap munmap mremap mprotect madvise msync mincore membarrier mbind get_mempolicy
    set_mempolicy futex set_robust_list set_tid_address rseq arch_prctl getrandom
    fork vfork execve execveat exit exit_group wait4 waitid
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack restart_syscall pause alarm getitimer setitimer
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    eventfd eventfd2 sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    timerfd_create timerfd_settime timerfd_gettime
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage getpriority getcpu uname sysinfo sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min
    kill tkill tgkill open openat truncate
""".split()  # noqa: SIM905

# These succeed and do nothing. Landlock does not guard a file's mode, owner or times, yet
# shutil.copy sets them. Staying in one process group lets one signal stop a whole entry.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat
    setxattr lsetxattr fsetxattr setsid setpgid sched_setaffinity setpriority
""".split()  # noqa: SIM905

# Duplicating, flags, record locks and pipe size: not leases, nor choosing who is signalled.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 36, 37, 38, 1030, 1032)
# TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTL_REQUESTS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# PR_SET_PDEATHSIG, PR_SET_NAME, PR_GET_NAME
_PRCTL_OPTIONS = (1, 15, 16)
_NEW_NAMESPACE_OR_PARENT = 0x7E028000
_SOCKET_TYPE = 0xF
_AS_A_TREE = 2

_DENY = seccomp.ERRNO(errno.EACCES)


def compile_filter() -> bytes:
    """Compiling takes longer than a small fit, so it is done once and loaded for each entry."""
    # "No such call" makes libraries fall back to the older calls that are allowed.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    # The kernel tries every call on a filter as it loads it, which a tree answers sooner.
    # libseccomp makes one from version 2.5.
    with suppress(OSError):
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, _AS_A_TREE)
    for name in _ALLOWED:
        rules.add_rule(seccomp.ALLOW, name)
    for name in _IGNORED:
        rules.add_rule(seccomp.ERRNO(0), name)
    for name, position, values in (
        ("fcntl", 1, _FCNTL_COMMANDS),
        ("ioctl", 1, _IOCTL_REQUESTS),
        ("prctl", 0, _PRCTL_OPTIONS),
        ("prlimit64", 0, (0,)),
    ):
        for value in values:
            rules.add_rule(seccomp.ALLOW, name, seccomp.Arg(position, seccomp.EQ, value))
    rules.add_rule(
        seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _NEW_NAMESPACE_OR_PARENT, 0)
    )
    # A datagram pair could be pointed at any socket on the machine; a stream pair cannot.
    rules.add_rule(
        seccomp.ALLOW,
        "socketpair",
        seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX),
        seccomp.Arg(1, seccomp.MASKED_EQ, _SOCKET_TYPE, socket.SOCK_STREAM),
    )
    rules.add_rule(_DENY, "socket")
    rules.add_rule(seccomp.ERRNO(errno.EOPNOTSUPP), "fallocate")
    with tempfile.TemporaryFile() as program:
        rules.export_bpf(program)
        program.seek(0)
        return program.read()


def close_older_kernels_gaps(*, truncation: bool) -> None:
    """Landlock guards truncation from Linux 6.2, and signals from 6.12."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    if truncation:
        rules.add_rule(_DENY, "truncate")
        for name, position in (("open", 1), ("openat", 2)):
            for not_writing in (os.O_RDONLY, os.O_ACCMODE):
                flags = (os.O_ACCMODE | os.O_TRUNC, not_writing | os.O_TRUNC)
                rules.add_rule(_DENY, name, seccomp.Arg(position, seccomp.MASKED_EQ, *flags))
    for name in ("kill", "tkill", "tgkill"):
        rules.add_rule(_DENY, name, seccomp.Arg(0, seccomp.NE, os.getpid()))
    rules.load()
