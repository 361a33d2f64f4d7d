"""Whose each file is, by the names that Canvas and Moodle give them in a bulk download."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from harness.courses.origins import Origin
from harness.entries.names import entry_suffix

_MOODLE = re.compile(r"(?s)(.+?)(?:_(\d+))?_assignsubmission_file(?:_?$|_(.+))")
_CANVAS_IDS = re.compile(r"(?s)(?=(?:^|_)(LATE_|late_)?(\d+|anon_[^\W_]+)_(\d+)_(.+))")
# Canvas numbers a file that is uploaded again, and browsers one that is downloaded again.
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\))+(?=\.\w+$)")


@dataclass(frozen=True)
class Claim:
    """A top-level file or folder of the download, and its place in someone's entry."""

    item: str
    filename: str
    """Empty for a folder whose contents are the entry."""


Claims = dict[Origin, list[Claim]]


def moodle_claims(items: list[str]) -> Claims:
    claims = defaultdict(list)
    for item in items:
        if match := _MOODLE.fullmatch(item):
            origin = Origin(system="moodle", name=match[1], id=match[2] or "")
            claims[origin].append(Claim(item, match[3] or ""))
    return dict(claims)


def canvas_claims(files: list[str]) -> Claims:
    readings = {item: found for item in files if (found := list(_canvas_readings(item)))}
    sure = [found[0] for found in readings.values() if len(found) == 1]
    usual = [median(lengths) for lengths in zip(*(r.lengths for r in sure), strict=True)]

    def oddness(reading: _Reading) -> tuple[bool, float, int]:
        """In team_7_1042_88311_model.py, the ids are the pair that looks like everyone else's."""
        distance = sum(abs(a - b) for a, b in zip(reading.lengths, usual, strict=False))
        return not reading.origin.late, distance, -min(reading.lengths)

    chosen = [min(found, key=oddness) for found in readings.values()]
    latest: defaultdict[Origin, dict[str, Claim]] = defaultdict(dict)
    for reading in sorted(chosen, key=lambda reading: int(reading.attachment)):
        filename = _as_uploaded(reading.claim.filename)
        latest[reading.origin][filename] = Claim(reading.claim.item, filename)
    return {origin: list(claims.values()) for origin, claims in latest.items()}


def folder_claims(files: list[str], folders: list[str], prefix: str) -> Claims:
    claims = defaultdict(list)
    for item in folders:
        name = item.removeprefix(prefix) or item
        claims[Origin(system="folder", name=name)].append(Claim(item, ""))
    for item in files:
        if suffix := entry_suffix(item):
            name = item.removesuffix(suffix).removeprefix(prefix)
            claims[Origin(system="folder", name=name)].append(Claim(item, item))
    return dict(claims)


@dataclass(frozen=True)
class _Reading:
    origin: Origin
    attachment: str
    claim: Claim

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.origin.id), len(self.attachment)


def _canvas_readings(item: str) -> Iterator[_Reading]:
    for match in _CANVAS_IDS.finditer(item[:1000]):
        late, user, attachment, filename = match.groups()
        name = item[: match.start()]
        if (name or user.startswith("anon_")) and not name.upper().endswith("_LATE"):
            origin = Origin(system="canvas", name=name or user, id=user, late=bool(late))
            yield _Reading(origin, attachment, Claim(item, filename))


def _as_uploaded(filename: str) -> str:
    plain = _COPY_NUMBER.sub("", filename)
    # Other files keep their numbers, since a script may ask for part-1.csv by name.
    is_known = plain.lower().endswith(".py") or plain.lower().startswith(("model.", "predictions."))
    return plain if is_known else filename
