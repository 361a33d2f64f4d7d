"""The entry that a team's command names, and the keywords that it gives to its build."""

import ast
import json
from dataclasses import dataclass
from typing import Any

from harness.competition.rules import Competition
from harness.entries.find import resolve_entry
from harness.errors import InputError
from harness.pipeline.fitting import require_ok
from harness.records import Entry, Form, Run, Split, Status
from harness.sandbox.runner import Runner
lazy from harness.pipeline.tuning import search_params


@dataclass(frozen=True)
class BuildSettings:
    params: dict[str, Any]
    drawn: Any = None
    """The winning trial, where a search chose `params`."""
    note: str = ""


def usable_entry(competition: Competition, typed: str) -> Entry:
    entry = resolve_entry(competition.folder, typed)
    if entry.fault:
        require_ok(Run(entry.team, Status.INVALID, entry.fault))
    return entry


def parse_params(typed: str | None, entry: Entry) -> dict[str, Any] | None:
    """A JSON object, as on the leaderboard, or a call of build, as `tune` prints it."""
    if typed is None:
        return None
    try:
        params = _parse(typed.strip())
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        params = None
    if not isinstance(params, dict) or not all(isinstance(name, str) for name in params):
        raise InputError(
            f"--params is {typed[:200]!r}, which is not a set of plain values for build.\n"
            """Write --params '{"alpha": 10}' or --params 'build(alpha=10)'. A value that is not """
            "a number, text or list goes in the entry, as a default of build."
        )
    if params and entry.form in (Form.R, Form.PREDICTIONS):
        raise InputError(f"{entry.source} has no Python function build. Leave out --params.")
    return params


def _parse(typed: str) -> Any:
    if typed.startswith("{"):
        try:
            return json.loads(typed)
        except ValueError:
            return ast.literal_eval(typed)
    call = ast.parse(typed if typed.startswith("build(") else f"build({typed})", mode="eval").body
    if not isinstance(call, ast.Call) or call.args:
        return None
    params: dict[str, Any] = {}
    for keyword in call.keywords:
        value = ast.literal_eval(keyword.value)
        params.update({keyword.arg: value} if keyword.arg else value)
    return params


def choose_settings(
    competition: Competition,
    split: Split,
    entry: Entry,
    runner: Runner,
    params: dict[str, Any] | None,
) -> BuildSettings:
    """Those typed, or else the ones that `run` would use: tuned, if the competition tunes."""
    if params is not None:
        return BuildSettings(params)
    trials = competition.rules.tuning.trials
    search = require_ok(search_params(competition, split, entry, runner, trials, runner.slots))
    cut_short = "Tuning ran out of time and was cut short." if search.cut_short else ""
    return BuildSettings(
        dict(search.params), search.values.get("drawn"), search.message or cut_short
    )
