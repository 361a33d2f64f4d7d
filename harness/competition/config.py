"""Read competition.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.competition.rule_faults import describe_faults
from harness.competition.rules import FORMAT, Competition, Rules
from harness.errors import InputError
from harness.phrases import quoted_list

RULES_FILE = "competition.toml"
MAX_BYTES = 1_000_000
_FORWARD_SLASHES = 'Write paths with forward slashes, as in train = "data/train.csv".'


def read_competition(folder: Path) -> Competition:
    path = folder / RULES_FILE
    settings = _parse(_read_text(path), path)
    version = settings.get("format")
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{path} has format = {version}, and this version of harness reads format {FORMAT}.\n"
            "Install a newer harness."
        )
    rules = check_rules(settings, str(path))
    for name in rules.data.files():
        # TOML reads the backslash in "data\train.csv" as the start of a tab.
        if re.search(r"[\0-\x1f]", name):
            raise InputError(f"{path} names the file {name!a}.\n{_FORWARD_SLASHES}")
    return Competition(folder.resolve(), rules)


def check_rules(settings: dict[str, Any], place: str) -> Rules:
    try:
        # Without [data], naming the settings that it needs says more than naming the table.
        return Rules.model_validate({"data": {}, **settings})
    except ValidationError as error:
        faults = describe_faults(error)
    count = "a fault" if len(faults) == 1 else f"{len(faults)} faults"
    raise InputError("\n  ".join([f"{place} has {count}:", *faults]))


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError, NotADirectoryError:
        raise InputError(_not_found(path.parent)) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Is it the right file?")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}, is not UTF-8 text. Save the file again as UTF-8."
        ) from None


def _not_found(folder: Path) -> str:
    place = folder.absolute()
    above = [other for other in place.parents if (other / RULES_FILE).is_file()]
    found = above[:1] or sorted(path.parent for path in place.glob(f"*/{RULES_FILE}"))
    if found[1:]:
        names = quoted_list((other.name for other in found), 10)
        step = f"Its folders {names} each have one: go to one, or name it after -C."
    elif found:
        step = f"There is one in {found[0]}: go there, or name that folder after -C."
    else:
        step = (
            "Go to a competition's folder, name one with `harness -C DIR ...`, "
            "or make one with `harness init DIR --example`."
        )
    return f"There is no {RULES_FILE} in {place}.\n{step}"


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} nests its brackets too deeply to be read.") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1].rstrip("\r")
        # The escapes show what an editor hides, such as a no-break space.
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:120])
        raise InputError(
            f"{path} is not valid TOML: {error}.\n  {shown}\n{_syntax_hint(line, str(error))}"
        ) from None


def _syntax_hint(line: str, error: str) -> str:
    if "overwrite" in error or "twice" in error:
        return "Each setting and each [table] may appear once: merge the two."
    if "\r" in line:
        return "Its lines end as on a classic Mac: save it with Unix or Windows line endings."
    if line.startswith("```"):
        return "Delete the lines of backticks: they are not part of the file."
    if "\xa0" in line:
        return "\\xa0 is a no-break space, as from a web page: type a plain space in its place."
    if "\\" in line:
        return _FORWARD_SLASHES
    return (
        "A line is name = value, with text in straight quotes, numbers as in 0.5, "
        'and lists as in ["a", "b"].'
    )
