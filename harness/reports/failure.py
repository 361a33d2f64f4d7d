"""What a team needs in order to mend an entry: the reason, their traceback and their output."""

from harness.records import Run, Status
from harness.reports.text import printable

_SHOWN_LOG_LINES = 15


def _lines(text: str) -> list[str]:
    return [printable(line.expandtabs()) for line in text.splitlines()]


def last_lines(log: str) -> str:
    last = [line[:500] for line in _lines(log.strip())[-_SHOWN_LOG_LINES:]]
    return "\n  ".join(["The last lines that the entry printed:", *last]) if last else ""


def failure_text(run: Run) -> str:
    reason = printable(f"{run.team} ({run.status}): {run.message}")
    parts = [last_lines(run.log), "\n".join(_lines(run.traceback)), reason]
    return "\n\n".join(filter(None, parts))


def log_text(run: Run) -> str:
    """A team's whole log. It is as safe to `cat` as the leaderboard is to print."""
    verdict = "ok" if run.status is Status.OK else f"{run.status}: {run.message}"
    parts = [printable(f"{run.team}: {verdict}"), *_lines(run.traceback)]
    if run.log:
        parts += ["", "What the entry printed:", *_lines(run.log)]
    return "\n".join(parts) + "\n"
