"""What the server tells the instructor as it runs. It is never given a token or a URL."""

import sys
import time
import traceback
from contextlib import suppress

from harness.errors import HarnessError
from harness.reports.text import printable


def note(text: str) -> None:
    _write(printable(" ".join(text.splitlines())))


def note_fault(context: str, error: Exception) -> None:
    if isinstance(error, HarnessError | OSError | MemoryError):
        note(f"{context}: {str(error) or 'the machine is out of memory.'}")
    else:
        trace = "".join(traceback.format_exception(error)).rstrip()
        _write(f"{printable(context)}, through a bug in harness:\n{trace}")


def _write(text: str) -> None:
    # A closed terminal or a full disk under the log must not stop the competition.
    with suppress(OSError):
        sys.stderr.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")
