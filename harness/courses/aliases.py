"""Names that stand in for teams on the published leaderboard."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from filelock import FileLock

from harness.competition.rules import Competition
from harness.courses.stored import Stored
from harness.entries.names import team_key
from harness.records import Status
from harness.scoring.leaderboard import Leaderboard
from harness.store.files import is_there

FILE = "aliases.json"

_COLOURS = (
    "amber azure bronze cobalt coral crimson golden indigo ivory jade lilac olive silver teal"
)
_BIRDS = (
    "auk crane dove egret falcon finch heron ibis lark owl plover puffin raven robin swift wren"
)
FAILURE_REASONS = {
    Status.FAILED: "The entry stopped with an error.",
    Status.INVALID: "The entry's files or predictions could not be used.",
    Status.TIMEOUT: "The entry ran out of time.",
    Status.MEMORY: "The entry ran out of memory.",
}


class _Aliases(Stored):
    aliases: dict[str, str]


def aliases(competition: Competition, teams: Iterable[str]) -> dict[str, str]:
    """Drawn at random, since all that could seed them is published, and then kept for good."""
    names = list(teams)
    competition.cache.mkdir(exist_ok=True)
    with FileLock(competition.cache / "aliases.lock"):
        known = given_aliases(competition)
        by_key = {team_key(team): alias for team, alias in known.items()}
        taken = set(known.values())
        count = len(known)
        for team in names:
            if team_key(team) not in by_key:
                known[team] = by_key[team_key(team)] = _draw(taken)
                taken.add(known[team])
        if len(known) > count:
            _Aliases(aliases=dict(sorted(known.items()))).write(competition.folder / FILE)
    return {team: by_key[team_key(team)] for team in names}


def given_aliases(competition: Competition) -> dict[str, str]:
    path = competition.folder / FILE
    if not is_there(path):
        return {}
    return _Aliases.read(path, "Restore it, or delete it to give every team a new alias.").aliases


def under_aliases(competition: Competition, leaderboard: Leaderboard) -> Leaderboard:
    """Failures lose their detail: it quotes files, which people name after themselves."""
    entries = tuple(
        replace(entry, message=f"{FAILURE_REASONS[entry.status]} `harness check` shows why.")
        if entry.status in FAILURE_REASONS
        else entry
        for entry in leaderboard.entries
    )
    names = aliases(competition, (entry.team for entry in entries))
    return replace(leaderboard, entries=entries).renamed(names)


def _draw(taken: set[str]) -> str:
    while True:
        words = (secrets.choice(_COLOURS.split()), secrets.choice(_BIRDS.split()))
        alias = f"{words[0]}-{words[1]}-{100 + secrets.randbelow(900)}"
        if alias not in taken:
            return alias
