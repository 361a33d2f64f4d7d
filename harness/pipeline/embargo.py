"""While uploads can still arrive, leaderboard/ tells no more than the live leaderboard does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.entries.find import read_entry
from harness.entries.names import team_key
from harness.records import Entry, Run, Status
lazy from harness.courses.aliases import FAILURE_REASONS


@dataclass(frozen=True)
class Embargo:
    decimals: int
    stand_ins: Mapping[str, Path | None]
    """By `team_key`, where the Ladder rule withholds the score of a team's entry: the upload that
    is listed instead, if there is one."""

    def listed(self, entries: Sequence[Entry]) -> list[Entry]:
        listed = []
        for entry in entries:
            if (key := team_key(entry.team)) not in self.stand_ins:
                listed.append(entry)
            elif path := self.stand_ins[key]:
                listed.append(read_entry(path, entry.team))
        return listed


def as_rivals_see(run: Run) -> Run:
    """A message may quote the entry's code or output. That and its parameters are its team's."""
    if run.status is Status.OK:
        return Run(run.team, run.status, predictions=run.predictions, refit=run.refit)
    return Run(run.team, run.status, FAILURE_REASONS[run.status])
