"""manifest.json: what a leaderboard was made from, so that anyone can repeat it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.competition.rules import Rules
from harness.errors import InputError
from harness.records import Entry, Run, Status
from harness.store.cache import digest_of

NAME = "manifest.json"


class EntryRecord(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    sha256: str
    status: Status
    predictions_sha256: str | None
    params: dict[str, Any]
    drawn: dict[str, Any] | None
    """The winning trial's raw draws, from which a search that was cut short is repeated."""
    cut_short: bool
    seconds: float


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format: Literal[1] = 1
    created: str
    seconds: float
    isolation: str
    platform: str
    seed: int
    trials: int
    decimals: int | None = None
    """Set where the scores were rounded, since a live competition was still open."""
    rules_sha256: dict[str, str]
    """By setting, so that verify can name the one that changed."""
    data_sha256: dict[str, str]
    """Of each table as read. The public manifest leaves private labels out."""
    test_labels_hashed: bool = True
    """Off beside rounded scores, where a hash would let a team check its guess at the labels."""
    entries: dict[str, EntryRecord]
    versions: dict[str, str]

    def changed_rules(self, digests: Mapping[str, str]) -> list[str]:
        """A setting that a later release adds has no say about an earlier run."""
        return sorted(name for name, then in self.rules_sha256.items() if digests.get(name) != then)


def rule_digests(rules: Rules) -> dict[str, str]:
    """Of the settings that bear on a leaderboard. Grades and deadlines may change after it."""
    sections = rules.model_dump(mode="json", exclude={"format", "grades", "live"})
    digests = {name: digest_of(sections.pop(name)) for name in ("title", "seed")}
    for section, settings in sections.items():
        digests |= {f"{section}.{name}": digest_of(value) for name, value in settings.items()}
    return digests


def entry_record(entry: Entry, run: Run) -> EntryRecord:
    test = run.predictions.get("test")
    return EntryRecord(
        sha256=entry.digest,
        status=run.status,
        predictions_sha256=None if test is None else hashlib.sha256(test.tobytes()).hexdigest(),
        params=dict(run.params),
        drawn=run.values.get("drawn"),
        cut_short=run.cut_short,
        seconds=round(run.seconds, 3),
    )


def read_manifest(folder: Path) -> Manifest:
    place = f"{folder.name}/{NAME}"
    try:
        return Manifest.model_validate_json((folder / NAME).read_bytes())
    except FileNotFoundError:
        command = "harness run --final" if folder.name.endswith("-final") else "harness run"
        raise InputError(f"There is no {place} to compare with. Run `{command}` first.") from None
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("format",):
            raise InputError(f"{place} is from a newer harness. Upgrade harness.") from None
        raise InputError(
            f"{place} is damaged ({'.'.join(map(str, first['loc'])) or 'file'}: {first['msg']}).\n"
            "Get a whole copy, or write a new one with `harness run`."
        ) from None
