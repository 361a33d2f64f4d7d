"""Refit every entry without the cache, and compare with what was published."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.competition.config import read_competition
from harness.courses.aliases import given_aliases
from harness.entries.find import find_entries
from harness.errors import InputError
from harness.pipeline import publishing
from harness.pipeline.class_runs import (
    ShowProgress,
    class_isolation,
    open_class,
    rank_class,
    require_answers,
    run_each,
)
from harness.pipeline.embargo import Embargo
from harness.pipeline.fitting import fit_after_search, run_entry
from harness.records import Entry, Run, Status
from harness.reports.files import leaderboard_files
from harness.store.differences import Differences, compare
from harness.store.manifest import Manifest, read_manifest


def verify_competition(
    folder: Path,
    *,
    final: bool,
    jobs: int | None,
    trust_entries: bool,
    show: ShowProgress,
    stand_ins: Callable[[Path], Mapping[str, Path | None]],
) -> Differences:
    competition = read_competition(folder)
    published = competition.published(final=final)
    then = read_manifest(published)
    entries, _ = find_entries(competition.submissions)
    embargo = Embargo(then.decimals, stand_ins(competition.folder)) if then.decimals else None
    if embargo:
        entries = embargo.listed(entries)
    if competition.rules.grades.aliases and entries and not given_aliases(competition):
        raise InputError(
            "The leaderboard shows aliases, and aliases.json, which says whose they are, is "
            "missing.\nGet it from whoever ran the competition, and put it in this folder."
        )
    names = publishing.public_names(competition, entries)
    isolation = class_isolation(entries, trust_entries=trust_entries)
    with open_class(competition, isolation, jobs=jobs, trials=then.trials) as (runner, data):
        require_answers(data, final=final)

        def refit(entry: Entry) -> Run:
            record = then.entries.get(names[entry.team])
            fit = partial(
                run_entry, competition, data, entry, runner, trials=then.trials, keep=False
            )
            if not (record and record.cut_short and record.sha256 == entry.digest):
                return fit(use_cache=False)
            # Where a search stopped depends on the clock, so its choice is taken as recorded: in
            # the manifest or, under an embargo, in the cache.
            found = {"drawn": record.drawn}
            search = Run(entry.team, Status.OK, params=record.params, values=found, cut_short=True)
            return fit_after_search(competition, entry, runner, fit() if embargo else search)

        runs = run_each(entries, runner, refit, show)
    board = rank_class(competition, data, runs, runner.isolation, final=final, embargo=embargo)
    results = list(zip(entries, runs, strict=True))
    hashed = then.test_labels_hashed
    now = publishing.make_manifest(
        competition, data, results, names, board, trials=then.trials, seconds=0, test_labels=hashed
    )
    files = leaderboard_files(publishing.as_published(competition, board))
    repeated = json.loads(files["leaderboard.json"])
    shown = _read_json(published)
    found = compare(published.name, then, now, shown, repeated)
    if embargo and competition.rules.live.ladder and _hand_ins(then) != _hand_ins(now):
        found.faults.append(
            "The Ladder rule may be the cause: where it withholds the score of a team's pick, the "
            "run lists the team's best upload, which only server/ holds. Copy server/ from the "
            "time of the run into this folder, or verify a run made after the deadline."
        )
    # Another machine may differ in the last digits, and then so do the files.
    if found.faults or not found.same_release or (found.notes and shown != repeated):
        return found
    return replace(found, faults=_altered_files(published, files))


def _hand_ins(manifest: Manifest) -> dict[str, str]:
    return {team: record.sha256 for team, record in manifest.entries.items()}


def _read_json(published: Path) -> Any:
    try:
        return json.loads((published / "leaderboard.json").read_bytes())
    except FileNotFoundError, ValueError, RecursionError:
        return None


def _altered_files(published: Path, files: Mapping[str, bytes]) -> list[str]:
    """With equal scores, the files are equal but for git's line ends."""
    return [
        f"{published.name}/{name} is not what the run gives"
        for name, content in files.items()
        if not (path := published / name).is_file()
        or path.read_bytes().splitlines() != content.splitlines()
    ]
