"""docs/reference.md, from the code. After a change: python tests/reference_page.py"""

import inspect
import json

import typer
from projects import REPOSITORY
from pydantic import BaseModel

from harness import api
from harness.cli.app import build_app
from harness.competition.rules import Rules

PAGE = REPOSITORY / "docs/reference.md"
EXPLAINED_IN = {
    "": "instructors.md",
    "data": "data.md",
    "scoring": "scoring.md",
    "limits": "sandbox.md",
    "tuning": "tuning.md",
    "grades": "courses.md",
    "live": "live.md",
}
HEAD = """\
# Reference

Every command works in the current folder, or in the one after `-C`: `harness -C DIR COMMAND`.
`harness --version` prints the version.

| Exit code | Meaning |
|---|---|
| 0 | done, even if some teams failed |
| 1 | `check` or `verify` found a fault, or the one entry that the command needs failed |
| 2 | the input or the call is wrong, or the machine cannot do the job |
| 3 | a bug in harness |
"""


def commands(group, path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, [*path, name])
        else:
            yield [*path, name], command


def command_text(path, command):
    arguments, rows = [], []
    for parameter in command.params:
        shown = parameter.metavar or parameter.name.upper()
        if parameter.param_type_name == "argument":
            arguments.append(shown if parameter.required else f"[{shown}]")
        else:
            shown = ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {shown}")
        shown = shown.replace("|", "\\|")
        rows.append(f"| `{shown}` | {parameter.help or ''} |")
    summary = " ".join(command.help.split("\n\n")[0].split())
    table = ["", "| Argument | Meaning |", "|---|---|", *rows] if rows else []
    return "\n".join([f"### `{' '.join([*path, *arguments])}`", "", summary, *table, ""])


def sections():
    def is_section(field):
        return isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)

    fields = Rules.model_fields
    yield "", {name: field for name, field in fields.items() if not is_section(field)}
    for name, field in fields.items():
        if is_section(field):
            yield name, field.annotation.model_fields


def setting_text(name, field):
    default = field.get_default(call_default_factory=True)
    if field.is_required():
        return f"`{name}` (required)"
    return f"`{name}`" if default in (None, (), {}) else f"`{name} = {json.dumps(default)}`"


def python_text(function):
    signature = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    shown = signature.replace(parameters=plain, return_annotation=signature.empty)
    return f"| `harness.{function.__name__}{shown}` | {function.__doc__} |"


def render():
    root = typer.main.get_command(build_app())
    return "\n".join(
        [
            HEAD,
            "## Commands\n",
            *(command_text(*found) for found in commands(root, ["harness"])),
            "## Settings in `competition.toml`\n",
            "| Table | Settings, with their defaults | Explained in |",
            "|---|---|---|",
            *(
                f"| {f'`[{section}]`' if section else 'top'} "
                f"| {', '.join(setting_text(*setting) for setting in settings.items())} "
                f"| [{EXPLAINED_IN[section]}]({EXPLAINED_IN[section]}) |"
                for section, settings in sections()
            ),
            "\n## Python\n",
            "| Call | Meaning |",
            "|---|---|",
            python_text(api.load),
            python_text(api.run),
            "\nThe leaderboard displays in a notebook, and `to_frame()` gives a row per entry.",
            "Wrong input raises `harness.errors.InputError`. [models.md](models.md) describes",
            "`harness.models`.\n",
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
