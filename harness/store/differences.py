"""How a repeated run differs from a published one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from harness.metrics import SCORE_WORDS, TOLERANCE
from harness.store.manifest import Manifest

_ABSENT = object()
_OWN_PACKAGE = "leaderboard-harness"
# What every release must repeat. Wording, added keys and the methods behind intervals may change.
_LASTING = {
    *("title", "scored", "rows", "rank_by", "cutoff", "baseline", "probability", "winners"),
    *("entries", "team", "status", "rank", "beats_baseline", "params", *SCORE_WORDS),
}


@dataclass(frozen=True)
class Differences:
    folder: str
    entries: int
    faults: list[str]
    notes: list[str]
    """Differences in the machine, which matter only as the cause of a fault."""
    same_release: bool


def compare(
    folder: str, then: Manifest, now: Manifest, published: Any, repeated: Mapping[str, Any]
) -> Differences:
    """`published` and `repeated` are the two leaderboard.json documents."""
    faults = [
        *(f"competition.toml: {name} has changed" for name in then.changed_rules(now.rules_sha256)),
        *(f"{name} has changed" for name in _changed(then.data_sha256, now.data_sha256)),
    ]
    notes = [
        f"{name} was {then.versions.get(name, 'not installed')}, "
        f"and is {now.versions.get(name, 'not installed')} here"
        for name in _changed(then.versions, now.versions)
    ]
    for name in ("platform", "isolation"):
        if (before := getattr(then, name)) != (after := getattr(now, name)):
            notes.append(f"the {name} was {before}, and is {after} here")
    shown, scored = _by_team(published), _by_team(repeated)
    for team in sorted({*then.entries, *now.entries}):
        old, new = then.entries.get(team), now.entries.get(team)
        if not old or not new:
            faults.append(f"{team}: the entry {'is missing' if old else 'was added after the run'}")
            continue
        found = ["the entry's files have changed"] if old.sha256 != new.sha256 else []
        if old.status != new.status:
            found.append(f"it was {old.status}, and is now {new.status}")
        if old.params != new.params:
            found.append(f"its parameters were {old.params}, and are now {new.params}")
        gaps = list(_score_gaps(shown.get(team, {}), scored[team]))
        if old.predictions_sha256 != new.predictions_sha256 and old.status == new.status:
            if found or gaps:
                found.append("its predictions differ")
            else:
                notes.append(f"{team}: its predictions differ, but no score by over {TOLERANCE:g}")
        if found or gaps:
            faults.append(f"{team}: {'; '.join([*found, *gaps])}")
    same_release = then.versions.get(_OWN_PACKAGE) == now.versions.get(_OWN_PACKAGE)
    if not same_release:
        notes.append(
            "with another release of harness, rank ranges, intervals, messages, the .csv and "
            "the .md are not compared"
        )
    # The isolation is the one published value that may rightly differ.
    expected = {key: value for key, value in repeated.items() if key != "isolation"}
    faults = faults or [
        f"{folder}/leaderboard.json: {place} is not what the run gives"
        for place in _mismatches(published, expected if same_release else _lasting(expected), "")
    ]
    return Differences(folder, len(now.entries), faults, notes, same_release)


def _lasting(value: Any) -> Any:
    if isinstance(value, list):
        return [_lasting(item) for item in value]
    if isinstance(value, dict):
        return {k: v if k == "params" else _lasting(v) for k, v in value.items() if k in _LASTING}
    return value


def _changed(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]


def _by_team(document: Any) -> dict[str, Any]:
    try:
        return {entry["team"]: entry for entry in document["entries"]}
    except KeyError, TypeError:
        return {}


def _score_gaps(published: Mapping[str, Any], repeated: Mapping[str, Any]) -> Iterator[str]:
    for name, word in SCORE_WORDS.items():
        before, after = published.get(name), repeated[name]
        if isinstance(before, float | int) and after is not None and not _close(before, after):
            yield f"{word} was {before:.6f}, and is now {after:.6f} ({after - before:+.2g})"


def _close(before: float, after: float) -> bool:
    return abs(before - after) <= TOLERANCE


def _mismatches(published: Any, repeated: Any, place: str) -> Iterator[str]:
    if isinstance(published, dict) and isinstance(repeated, dict):
        for key, value in repeated.items():
            yield from _mismatches(published.get(key, _ABSENT), value, f"{place} {key}".strip())
    elif place == "entries" and isinstance(published, list) and len(published) == len(repeated):
        for old, new in zip(published, repeated, strict=True):
            yield from _mismatches(old, new, f"{new['team']}'s")
    elif isinstance(published, float) and isinstance(repeated, float):
        if not _close(published, repeated):
            yield place
    elif published != repeated:
        yield place or "the whole file"
