"""`harness similar`: compare every pair of entries, by code and by predictions."""

from collections.abc import Sequence
from pathlib import Path

from harness.competition.rules import Competition
from harness.competition.starter import STARTER
from harness.courses.similar_code import CodeComparison
from harness.courses.similar_predictions import Agreements, match_runs, sampled
from harness.courses.similar_report import Similarity, join_matches, similarity_files
from harness.entries.find import find_entries, read_entry
from harness.errors import InputError
from harness.pipeline.class_runs import ShowProgress, class_isolation, open_class, run_each
from harness.pipeline.fitting import run_entry
from harness.records import Entry, Run, Status
from harness.store.publish import publish

FOLDER = "similar"


def find_similar(
    competition: Competition,
    starter_paths: Sequence[Path],
    *,
    code_only: bool,
    jobs: int | None,
    trust_entries: bool,
    show: ShowProgress,
) -> Similarity:
    entries, _ = find_entries(competition.submissions)
    starters = _starters(starter_paths)
    comparison = CodeComparison(entries, starters)
    code = comparison.matches()
    alike, unscored = Agreements(), None
    if not code_only:
        isolation = class_isolation(entries, trust_entries=trust_entries)
        trials = competition.rules.tuning.trials
        with open_class(competition, isolation, jobs=jobs, trials=trials) as (runner, data):
            runs = run_each(
                [*entries, *starters],
                runner,
                lambda entry: sampled(run_entry(competition, data, entry, runner)),
                show,
            )
        scored, handed_out = _usable(runs[: len(entries)]), _usable(runs[len(entries) :])
        distinctive, same_code = set(comparison.distinctive), [match.teams for match in code]
        alike = match_runs(scored, handed_out, data.split.X_test, distinctive, same_code)
        unscored = len(entries) - len(scored)
    found = join_matches(len(entries), code, alike, unscored)
    publish(competition.folder / FOLDER, similarity_files(found, comparison))
    return found


def _starters(paths: Sequence[Path]) -> list[Entry]:
    # No team's name has a slash.
    starters = [
        Entry("starter/", "model.py", main="model.py", files={"model.py": STARTER.encode()})
    ]
    for number, path in enumerate(paths):
        starters.append(starter := read_entry(path, f"starter/{number}"))
        if starter.fault:
            raise InputError(f"--starter: {starter.fault}")
    return starters


def _usable(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.status is Status.OK and len(run.predictions["test"])]
