"""A team's own search: on all cores, saved trial by trial, and resumed where it stopped."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from harness.analysis.search import Search
from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.errors import EntryError, InputError
from harness.pipeline.build_settings import usable_entry
from harness.pipeline.fitting import require_ok
from harness.pipeline.one_entry import open_for_entry
from harness.records import Entry, Form, Run
from harness.sandbox.runner import Runner
from harness.sandbox.versions import package_versions, source_digest
from harness.store.cache import digest_of
from harness.store.publish import publish
lazy from harness.competition.loading import Data
lazy from harness.pipeline.tuning import why_all_failed
lazy from harness.worker.tuning.trial import Trial

DEFAULT_TRIALS = 50


@dataclass(frozen=True)
class Tuned:
    search: Search
    study: Path
    page: Path
    resumed: int
    """How many of the trials an earlier call ran."""


def tune_entry(
    folder: Path,
    typed: str,
    *,
    trials: int | None,
    jobs: int | None,
    trust_entries: bool,
    show: Callable[[int, int], None],
) -> Tuned:
    competition = read_competition(folder)
    entry = usable_entry(competition, typed)
    trials = trials or competition.rules.tuning.trials or DEFAULT_TRIALS
    with open_for_entry(
        competition, entry, trust_entries=trust_entries, jobs=jobs, preload=["harness.worker.tune"]
    ) as (runner, data):
        return _tune(competition, data, entry, runner, trials, show)


def _tune(
    competition: Competition,
    data: Data,
    entry: Entry,
    runner: Runner,
    trials: int,
    show: Callable[[int, int], None],
) -> Tuned:
    # Imported here, while the sandbox warms up on another core.
    from harness.analysis.search_summary import summarise_search
    from harness.competition.folds import describe_folds
    from harness.pipeline.tuning import may_have_space, run_search
    from harness.reports.pages.tuning import tuning_pages
    from harness.store.study import open_study

    if not may_have_space(entry):
        raise _no_space(entry)
    rules = competition.rules
    split = replace(data.split, X_test=data.split.X_test.iloc[:0])
    runner.hand(split)
    name = f"{entry.team}-{_identity(competition, entry, data.split_digest)}.db"
    path = competition.folder / "tuning" / name
    with open_study(path, entry.team, rules.scoring.rank_by) as study:
        earlier = study.trials()[: trials + 1]
        resumed = len(earlier[1:])

        def save(trial: Trial) -> None:
            study.add(trial)
            show(trial.number + 1, trials)

        show(resumed, trials)
        run, ended = run_search(
            competition,
            split,
            entry,
            runner,
            trials,
            cores=runner.slots,
            earlier=earlier,
            on_trial=save,
        )
    _require_result(entry, run, ended)
    search = summarise_search(
        entry.team,
        ended,
        rank_by=rules.scoring.rank_by,
        folds=describe_folds(split, rules.tuning.folds),
        rows=len(split.y_train),
        cut_short=run.cut_short,
    )
    pages = competition.folder / "reports" / f"tune-{entry.team}"
    publish(pages, tuning_pages(search))
    return Tuned(search, path, pages / "index.html", resumed)


def _require_result(entry: Entry, run: Run, ended: list[Trial]) -> None:
    if not require_ok(run).values.get("searching"):
        raise _no_space(entry)
    if fault := why_all_failed(ended):
        raise EntryError(f"{entry.source}: {fault}")
    if not any(trial.state == "complete" for trial in ended):
        raise EntryError(
            f"{entry.source}: no trial was finished within the time limit for tuning.\n"
            "Make the model quicker, or raise seconds under [tuning] in competition.toml."
        )


def _identity(competition: Competition, entry: Entry, split_digest: str) -> str:
    """Differs wherever a trial's result might, so that unlike trials never share a study."""
    rules = competition.rules
    settings = [
        rules.seed,
        rules.tuning.folds,
        rules.scoring.model_dump(),
        rules.limits.model_dump(),
    ]
    software = [package_versions(), source_digest("worker", "models")]
    return digest_of(entry.digest, split_digest, settings, software)[:10]


def _no_space(entry: Entry) -> InputError:
    if entry.form in (Form.R, Form.PREDICTIONS):
        return InputError(
            f"{entry.source} is not in Python, and only Python entries can be tuned.\n"
            "Choose its settings in your own code."
        )
    return InputError(
        f"{entry.source} has no Python function search_space, so there is nothing to tune.\n"
        "Add one that returns keyword arguments for build, such as:\n\n"
        "    def search_space(trial):\n"
        '        return {"alpha": trial.suggest_float("alpha", 1e-2, 1e3, log=True)}'
    )
