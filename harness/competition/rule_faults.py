"""Put what is wrong with a competition's settings into plain sentences, one per setting."""

import json
import re
from dataclasses import dataclass
from typing import Any, TypeGuard, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.competition.rules import Rules
from harness.errors import did_you_mean

_TOP = "at the top, before the first [table]"
_EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a table",
    "model_type": "a table, with its name in brackets on a line of its own",
    "string_too_short": "text that is not empty",
    "greater_than": "a number above {gt:.12g}",
    "greater_than_equal": "a number of at least {ge:.12g}",
    "less_than": "a number below {lt:.12g}",
    "less_than_equal": "a number of at most {le:.12g}",
    "literal_error": "{expected}",
}


@dataclass(frozen=True)
class _Setting:
    table: str
    """As written between its brackets; empty for the top of the file."""
    section: type[BaseModel]
    name: str
    """Empty where the fault is the whole table's."""

    def __str__(self) -> str:
        name = _key(self.name) if self.name else ""
        return f"[{self.table}] {name}".strip() if self.table else name


def describe_faults(error: ValidationError) -> list[str]:
    # A setting that takes several types fails once for each of them.
    by_setting: dict[_Setting, list[ErrorDetails]] = {}
    for detail in error.errors():
        by_setting.setdefault(_locate([*map(str, detail["loc"])]), []).append(detail)
    return [_describe(setting, details) for setting, details in by_setting.items()]


def _is_section(kind: Any) -> TypeGuard[type[BaseModel]]:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def _tables() -> dict[str, type[BaseModel]]:
    kinds = {name: field.annotation for name, field in Rules.model_fields.items()}
    return {name: kind for name, kind in kinds.items() if _is_section(kind)}


def _locate(steps: list[str]) -> _Setting:
    table: list[str] = []
    section: type[BaseModel] = Rules
    while steps and steps[0] in section.model_fields:
        kind = section.model_fields[steps[0]].annotation
        depth = 1
        if get_origin(kind) is dict and len(steps) > 1:
            kind, depth = get_args(kind)[1], 2
        if not _is_section(kind):
            break
        table, steps, section = table + steps[:depth], steps[depth:], kind
    return _Setting(".".join(map(_key, table)), section, steps[0] if steps else "")


def _describe(setting: _Setting, details: list[ErrorDetails]) -> str:
    if details[0]["type"] == "missing":
        return f"{setting} is missing. Add a line `{setting.name} = ...` under [{setting.table}]."
    if details[0]["type"] == "extra_forbidden":
        return _unknown(setting, details[0]["input"])
    for detail in details:
        if detail["type"] == "value_error":
            return f"{setting}: {detail['ctx']['error']}".removeprefix(": ")
    # Where a list holds a wrong item, that item is the fault, not the list.
    details = [d for d in details if any(isinstance(step, int) for step in d["loc"])] or details
    found = details[0]["input"]
    expected = " or ".join(dict.fromkeys(map(_expected, details)))
    hint = ""
    if isinstance(found, str):
        hint = did_you_mean(found, re.findall(r'"([^"]+)"', expected))
        if re.fullmatch(r"-?[\d.]+|true|false", found) and re.search("number|true", expected):
            hint = " Leave out the quotes."
    return f"{setting} has {_as_typed(found)}; expected {expected}.{hint}"


def _unknown(setting: _Setting, value: Any) -> str:
    if not setting.table and isinstance(value, dict):
        return f"[{setting}] is not a known table.{_offer(setting.name, list(_tables()))}"
    sections = {_TOP: Rules} | {f"under [{name}]": kind for name, kind in _tables().items()}
    homes = [home for home, section in sections.items() if setting.name in section.model_fields]
    if homes:
        return f"{setting} is in the wrong place. It belongs {' or '.join(homes)}."
    known = list(setting.section.model_fields)
    return f"{setting} is not a known setting.{_offer(setting.name, known)}"


def _key(name: str) -> str:
    return name if name.isidentifier() else _as_typed(name)


def _offer(name: str, known: list[str]) -> str:
    return did_you_mean(name, known) or f" The choices are {', '.join(known)}."


def _expected(detail: ErrorDetails) -> str:
    if detail["type"] not in _EXPECTED:
        return detail["msg"].removeprefix("Input should be ")
    return _EXPECTED[detail["type"]].format(**detail.get("ctx", {})).replace("'", '"')


def _as_typed(value: Any) -> str:
    plain = isinstance(value, str | bool | list | dict)
    text = json.dumps(value, default=str, ensure_ascii=False) if plain else str(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
