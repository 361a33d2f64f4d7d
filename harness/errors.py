"""One error family. Anything else that reaches the command line is our own bug."""

import difflib
from collections.abc import Iterable


class HarnessError(Exception):
    """A fault that the message explains in full: the place, the cause and the next step."""


class InputError(HarnessError):
    """The input or the call is wrong."""


class EntryError(HarnessError):
    """An entry did not run, in a command that needs it to."""


class MachineError(HarnessError):
    """This machine or cluster cannot do the job. No team is to blame."""


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, with a leading space; empty if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
