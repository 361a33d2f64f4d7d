"""How many tuning trials a run gives each entry."""

from harness.competition.config import RULES_FILE
from harness.competition.rules import Competition
from harness.errors import InputError
lazy from harness.store.manifest import read_manifest, rule_digests


def tuning_trials(competition: Competition, asked: int | None, *, final: bool) -> int:
    """A final ranking is of the models of the public one."""
    if asked is not None:
        return asked
    ruled = competition.rules.tuning.trials
    if not final or (given := _trials_given(competition)) is None:
        return ruled
    # Fewer trials than the teams were promised may have been only a quick look.
    if given < ruled:
        raise InputError(
            f"leaderboard/ was made with --trials {given}, but {RULES_FILE} says {ruled}.\n"
            f"Add --trials {given} to rank the same models, or --trials {ruled} to follow the rule."
        )
    return given


def _trials_given(competition: Competition) -> int | None:
    """Those of the public run, unless the rule has been changed since."""
    try:
        public = read_manifest(competition.published(final=False))
    except InputError:
        return None
    changed = public.changed_rules(rule_digests(competition.rules))
    return None if "tuning.trials" in changed else public.trials
