"""How messages quote a value and list several."""

import json
from collections.abc import Callable, Iterable
from typing import Any


def quoted(value: object) -> str:
    """A cell or a name for a message: short, and with control characters spelled out."""
    text = str(value)
    return json.dumps(text if len(text) <= 60 else text[:57] + "...", ensure_ascii=False)


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


def listed(values: Iterable[Any], most: int = 5, *, spell: Callable[[Any], str] = str) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    every = list(values)
    names = list(map(spell, every[:most]))
    if len(every) > most:
        names[-1] = f"{len(every) - most + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted_list(values: Iterable[Any], most: int = 5) -> str:
    return listed(values, most, spell=quoted)
