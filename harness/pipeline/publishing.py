"""What a run publishes: the leaderboard's files, its pages and its manifest."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from harness.competition.rules import Competition
from harness.courses.aliases import FILE as ALIASES
from harness.courses.aliases import aliases, under_aliases
from harness.pipeline.marking import Marking
from harness.records import Entry, Form, Run
from harness.reports.files import leaderboard_files
from harness.reports.pages.leaderboard import leaderboard_pages
from harness.sandbox.versions import installed_versions
from harness.scoring.leaderboard import Leaderboard
from harness.store import manifest
from harness.store.publish import publish


def public_names(competition: Competition, entries: Sequence[Entry]) -> dict[str, str]:
    teams = [entry.team for entry in entries]
    if not competition.rules.grades.aliases:
        return {team: team for team in teams}
    return aliases(competition, teams)


def as_published(competition: Competition, board: Leaderboard) -> Leaderboard:
    return under_aliases(competition, board) if competition.rules.grades.aliases else board


def make_manifest(
    competition: Competition,
    marking: Marking,
    results: Sequence[tuple[Entry, Run]],
    names: Mapping[str, str],
    board: Leaderboard,
    *,
    trials: int,
    seconds: float,
    test_labels: bool,
) -> manifest.Manifest:
    if board.decimals is not None:
        # While the competition is open, what a search found is its team's own.
        results = [(entry, replace(run, params={}, values={})) for entry, run in results]
    records = {names[entry.team]: manifest.entry_record(entry, run) for entry, run in results}
    return manifest.Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
        isolation=board.isolation,
        platform=f"{platform.system()} {platform.release()} {platform.machine()}",
        seed=competition.rules.seed,
        trials=trials,
        decimals=board.decimals,
        rules_sha256=manifest.rule_digests(competition.rules),
        data_sha256=marking.digests(board.scored == "private", test_labels=test_labels),
        test_labels_hashed=test_labels,
        entries=dict(sorted(records.items())),
        versions=installed_versions(with_r=any(entry.form is Form.R for entry, _ in results)),
    )


def publish_run(
    competition: Competition,
    marking: Marking,
    results: Sequence[tuple[Entry, Run]],
    board: Leaderboard,
    *,
    trials: int,
    seconds: float,
) -> list[Path]:
    """Gives the files that it may have written."""
    names = public_names(competition, [entry for entry, _ in results])
    exact = board.decimals is None
    record = make_manifest(
        competition,
        marking,
        results,
        names,
        board,
        trials=trials,
        seconds=seconds,
        test_labels=exact,
    )
    shown = as_published(competition, board)
    files = {
        **leaderboard_files(shown),
        **leaderboard_pages(shown),
        manifest.NAME: record.model_dump_json(indent=1).encode() + b"\n",
    }
    publish(folder := competition.published(final=board.scored == "private"), files)
    return [competition.folder / ALIASES, *(folder / name for name in files)]
