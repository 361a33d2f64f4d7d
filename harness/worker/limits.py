"""The limits that are the same in every competition, and how each limit is named to a team."""

DISK_MB = 1024
FILES = 20_000
PROCESSES = 64
THREADS = 512

DISK_LIMIT = f"the disk limit of {DISK_MB:,} MB or {FILES:,} files"
PROCESS_LIMIT = f"the limit of {PROCESSES} processes or {THREADS} threads"


def memory_limit(memory_mb: int) -> str:
    return f"the memory limit of {memory_mb} MB"


def time_limit(seconds: float) -> str:
    return f"the time limit of {seconds:g} seconds"
