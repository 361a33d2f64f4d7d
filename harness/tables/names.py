"""Column names, which match in any letter case and spacing."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=2**15)
def name_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def match_columns(names: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """The spelling in `names` of each wanted column that is there. An exact match goes first."""
    exact, sought = set(names), list(wanted)
    found = {name: name for name in sought if name in exact}
    if len(found) < len(sought):
        others: dict[str, list[str]] = {}
        for name in exact.difference(found):
            others.setdefault(name_key(name), []).append(name)
        for name in sought:
            if name not in found and len(others.get(name_key(name), ())) == 1:
                found[name] = others.pop(name_key(name))[0]
    return found


def find_column(names: Iterable[str], wanted: str) -> str | None:
    return match_columns(names, [wanted]).get(wanted)
