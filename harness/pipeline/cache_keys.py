"""What a cached fit rests on."""

import platform

from harness.competition.rules import Competition
from harness.pipeline.marking import Marking
from harness.records import Entry, Form
from harness.sandbox.versions import installed_versions, source_digest
from harness.store.cache import digest_of
lazy from harness.pipeline.tuning import may_have_space

# The rooms whose code can change what a fit predicts.
_FITTING_ROOMS = ("competition", "entries", "models", "sandbox", "worker")


def fit_key(
    competition: Competition, marking: Marking, entry: Entry, isolation: str, trials: int
) -> str:
    rules = competition.rules
    if entry.form is Form.PREDICTIONS:
        # They are read as a table, and matched on ids, which no Split has.
        tables = marking.digests(False, test_labels=False)
        software = environment_digest(with_r=False), source_digest("")
        return digest_of(entry.digest, tables, rules.data.model_dump(), software)
    return digest_of(
        entry.digest,
        marking.split_digest,
        rules.seed,
        rules.limits.model_dump(),
        _search_settings(competition, entry, trials) if trials else None,
        isolation,
        environment_digest(with_r=entry.form is Form.R),
        source_digest(*_FITTING_ROOMS),
    )


def _search_settings(competition: Competition, entry: Entry, trials: int) -> object:
    if not may_have_space(entry):
        return None
    scoring = competition.rules.scoring
    cutoff = scoring.cutoff if scoring.rank_by in ("error", "balanced_error") else None
    return trials, competition.rules.tuning.model_dump(exclude={"trials"}), scoring.rank_by, cutoff


def environment_digest(*, with_r: bool) -> str:
    return digest_of(installed_versions(with_r=with_r), platform.system(), platform.machine())
