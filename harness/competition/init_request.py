"""What `harness init` was asked for, checked before any table is read."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from harness.competition.config import check_rules
from harness.competition.data_rules import DataRules
from harness.competition.rules import Rules
from harness.competition.splitting import Draw, Shares, parse_shares, secret_seed
from harness.errors import InputError
from harness.tables.reading import Reading

TABLES = ("train", "validation", "test", "solution", "long")
_FORMS = """Use one of:
  harness init DIR --train FILE --test FILE --target COLUMN
  harness init DIR --data FILE --split 60/20/20 --target COLUMN
  harness init DIR --example"""


@dataclass(frozen=True)
class InitRequest:
    rules: Rules
    """Its tables are named as they were typed. That of --data stands as train."""
    shares: Shares | None
    stratify: bool
    private: float | None
    seed: int | None
    """None without --seed."""

    def draw(self, content: Callable[[], bytes]) -> Draw:
        """`content` gives a digest of the rows to draw from, in their order and with labels."""
        # An unstratified draw does not look at the labels, so it has nothing to hide.
        secret = self.seed is None and self.stratify
        return Draw(secret_seed(content()) if secret else self.seed or 0, self.stratify)


def check_form(options: Mapping[str, Any]) -> None:
    """`options` holds what was given, by the option's name with underscores."""
    given = set(options)
    if "example" in given:
        leader, needed, barred = "example", [], given - {"example"}
    elif given & {"data", "split"}:
        leader = "data" if "data" in given else "split"
        needed, barred = ["data", "split", "target"], {"train", "validation", "test", "solution"}
    else:
        leader, needed = "train", ["train", "test", "target"]
        barred = set() if "private" in given else {"no_stratify"}
    if clash := sorted(given & barred):
        raise InputError(f"{_spelled(clash)} cannot go with --{leader}. {_FORMS}")
    if lacking := [name for name in needed if name not in given]:
        raise InputError(f"init needs {_spelled(lacking)}. {_FORMS}")


def read_request(options: Mapping[str, Any], default_title: str) -> InitRequest:
    private = options.get("private")
    if private is not None and not 0 < private < 1:
        raise InputError(
            f"--private is {private:g}; expected a share between 0 and 1, such as 0.5."
        )
    data = {name: value for name, value in options.items() if name in DataRules.model_fields}
    data.setdefault("train", options.get("data"))
    data["file"] = _own_settings(options.get("file", []), [t for t in TABLES if data.get(t)])
    for name in ("positive", "negative"):
        if len(data.get(name, ())) == 1:
            data[name] = data[name][0]
    title, seed = options.get("title", default_title), options.get("seed", 0)
    tuning = {"group": options.get("group")}
    try:
        rules = check_rules(
            {"title": title, "seed": seed, "data": data, "tuning": tuning}, "The call"
        )
    except InputError as error:
        setting = re.compile(r"(?m)^  (?:\[data\] )?(\w+)(?= has |:)")
        raise InputError(setting.sub(lambda m: f"  {_spelled([m[1]])}", str(error))) from None
    shares = parse_shares(options["split"]) if "split" in options else None
    return InitRequest(rules, shares, "no_stratify" not in options, private, options.get("seed"))


def _own_settings(typed: list[str], tables: list[str]) -> dict[str, dict[str, Any]]:
    by_table: dict[str, dict[str, Any]] = {}
    for option in typed:
        parts = re.fullmatch(r"(\w+)\.([\w-]+)=(.*)", option)
        name = parts[2].replace("-", "_") if parts else ""
        if not parts or parts[1] not in tables or name not in Reading.model_fields:
            raise InputError(
                f'--file is "{option}"; expected TABLE.SETTING=VALUE, as in test.header_row=3.\n'
                f"The tables are {', '.join(tables)}. "
                f"The settings are {', '.join(Reading.model_fields)}."
            )
        settings = by_table.setdefault(parts[1], {})
        is_list = Reading.model_fields[name].default == ()
        settings[name] = [*settings.get(name, []), parts[3]] if is_list else parts[3]
    return by_table


def _spelled(names: list[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
