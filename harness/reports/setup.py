"""What init and kit print."""

import shlex
from pathlib import Path

from harness.competition.overview import Overview
from harness.phrases import listed
from harness.reports.layout import paragraph, table
from harness.reports.text import printable


def init_text(overview: Overview, *, example: bool) -> str:
    folder = overview.folder
    if example:
        steps = [("Its data is synthetic. Score its entries:", "run")]
    else:
        steps = [
            ("Write what teams get:", f"kit {_quoted(folder / 'kit')}"),
            (f"Put their entries into {folder / 'submissions'}, then score them:", "run"),
        ]
    return _text(f"Made a competition in {folder}.", overview, steps)


def kit_text(overview: Overview) -> str:
    steps = [("Try it as a team will, then hand out the whole folder:", "check starter")]
    return _text(
        f"Wrote the kit to {overview.folder}. Its test table has no labels.", overview, steps
    )


def _text(headline: str, overview: Overview, steps: list[tuple[str, str]]) -> str:
    parts = [
        (
            part.name,
            part.rows,
            part.positives,
            None if part.positives is None else f"{part.positives / part.rows:.1%}",
        )
        for part in overview.parts
    ]
    columns = [
        f'Target "{overview.target}": positive is {overview.positive}, '
        f"negative is {overview.negative}.",
        *(
            f"{kind.capitalize()} ({len(names):,}): {listed(names, most=12)}"
            for kind, names in overview.features.items()
        ),
    ]
    if overview.likely_id:
        columns.append(
            f'"{overview.likely_id}" looks like an id, yet entries get it as a feature. If it is '
            f'one, set id = "{overview.likely_id}" under [data] in competition.toml.'
        )
    command = "harness" if overview.folder == Path() else f"harness -C {_quoted(overview.folder)}"
    blocks = [
        printable(headline),
        table(parts, ["part", "rows", "positives", "share"]),
        "\n".join(paragraph(line, "  ") for line in columns),
        *(paragraph(f"Possible leak. {leak}", "  ") for leak in overview.leaks),
        "\n".join(f"{printable(why)}\n  {command} {rest}" for why, rest in steps),
    ]
    return "\n\n".join(blocks)


def _quoted(path: Path) -> str:
    return printable(shlex.quote(path.as_posix()))
