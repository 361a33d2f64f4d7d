"""The published ranking that grades rest on. One that is out of date is refused."""

from pathlib import Path

from harness.competition.config import RULES_FILE
from harness.competition.rules import Competition
from harness.courses.points import Ranking
from harness.entries.find import find_entries
from harness.errors import InputError
from harness.phrases import listed
from harness.pipeline.last_run import LastRun
from harness.records import Entry
from harness.store.files import is_there
from harness.store.manifest import Manifest, read_manifest, rule_digests
lazy from harness.competition.loading import load_data

_FILE = "leaderboard.json"


def graded_ranking(
    competition: Competition, aliases: dict[str, str], *, public: bool
) -> tuple[Path, Ranking]:
    """Its folder, and the ranking under the teams' real names."""
    final = not public and _final_counts(competition)
    folder = competition.published(final=final)
    command = "`harness run --final`" if final else "`harness run`"
    if not is_there(folder / _FILE):
        raise InputError(
            f"{competition.folder} has no leaderboard to take grades from.\n"
            "Run `harness run`, or `harness run --final` where there are private rows."
        )
    ranking, manifest = _read(folder), read_manifest(folder)
    if ranking.scored == "public" and not public:
        raise InputError(
            "This competition has private rows, and they have not been ranked yet.\n"
            "Run `harness run --final` first. To grade on the public rows, add --public."
        )
    if manifest.decimals is not None:
        raise InputError(
            f"{folder.name}/ has the rounded scores of a live competition.\n"
            f"Once the deadline under [live] in {RULES_FILE} has passed, run {command} again."
        )
    real = {alias: team for team, alias in aliases.items()}
    entries, _ = find_entries(competition.submissions)
    changes = _changed_entries(entries, manifest, real) or _changed_inputs(
        competition, entries, manifest, final=final
    )
    if changes:
        raise InputError(
            f"{folder.name}/ is out of date, so no grades were written. {' '.join(changes)}\n"
            f"Run {command} again, or undo what should not count."
        )
    if not ranking.entries:
        raise InputError(
            f"{folder.name}/ has no entries to grade.\nPut them in submissions/, and run {command}."
        )
    for result in ranking.entries:
        result.team = real.get(result.team, result.team)
    ranking.winners["error"] = [real.get(team, team) for team in ranking.winners.get("error", [])]
    return folder, ranking


def _read(folder: Path) -> Ranking:
    return Ranking.read(folder / _FILE, "Run `harness run` again.")


def _final_counts(competition: Competition) -> bool:
    """Not if a later run found that there are no private rows any more."""
    final, plain = competition.published(final=True), competition.published(final=False)
    if not is_there(final / _FILE):
        return False
    if is_there(plain / _FILE) and _read(plain).scored == "all":
        return read_manifest(final).created > read_manifest(plain).created
    return True


def _changed_entries(entries: list[Entry], then: Manifest, real: dict[str, str]) -> list[str]:
    ranked = {real.get(name, name): record.sha256 for name, record in then.entries.items()}
    found = {
        "Handed in or changed": [e.team for e in entries if ranked.get(e.team) != e.digest],
        "No longer in submissions/": sorted(ranked.keys() - {entry.team for entry in entries}),
    }
    return [f"{what}: {listed(teams)}." for what, teams in found.items() if teams]


def _changed_inputs(
    competition: Competition, entries: list[Entry], then: Manifest, *, final: bool
) -> list[str]:
    confined = then.isolation == "confined"
    last = LastRun(competition, entries, final=final, trials=then.trials, confined=confined)
    if last.recall():
        return []
    changed = then.changed_rules(rule_digests(competition.rules))
    if settings := [name for name in changed if name != "title"]:
        return [f"Changed in {RULES_FILE}: {listed(settings)}."]
    now = load_data(competition).digests(final)
    tables = [name for name, digest in now.items() if then.data_sha256.get(name) != digest]
    return [f"Changed: {listed(tables)}."] if tables else []
