"""Read competition.toml."""

import tomllib
from pathlib import Path

from harness.competition.rules import Competition, Rules


def read_competition(folder: Path) -> Competition:
    text = (folder / "competition.toml").read_text(encoding="utf-8-sig")
    return Competition(folder.resolve(), Rules.model_validate(tomllib.loads(text)))
