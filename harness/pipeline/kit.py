"""The folder that teams get."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness.competition.config import RULES_FILE, read_competition
from harness.competition.kit_tables import kit_rules, kit_tables
from harness.competition.leaks import find_leaks, id_tells_test_labels
from harness.competition.loading import Data, load_data
from harness.competition.new_folder import create_files
from harness.competition.overview import Overview, make_overview
from harness.competition.rules import Competition
from harness.competition.rules_text import rules_text
from harness.competition.starter import STARTER
from harness.errors import InputError
from harness.reports.kit_readme import kit_readme
from harness.tables.write import csv_bytes, csv_pieces


def write_kit(folder: Path, out: Path) -> Overview:
    competition = read_competition(folder)
    # Whatever already lay in the folder would be handed out with it.
    if out.is_dir() and any(out.iterdir()):
        raise InputError(
            f"{out} is not empty, and nothing is ever overwritten.\n"
            "Name a new folder, or remove the old one."
        )
    data = load_data(competition)
    create_files(out, _files(competition, data, csv_pieces))
    return make_overview(out, replace(data, answers=None), find_leaks(data))


def kit_files(competition: Competition, data: Data) -> dict[str, bytes]:
    """Content by relative path."""
    return _files(competition, data, csv_bytes)


def _files[Csv](
    competition: Competition, data: Data, as_csv: Callable[[pd.DataFrame], Csv]
) -> dict[str, bytes | Csv]:
    if not len(data.split.X_test):
        raise InputError(f"A kit needs a test table.\nSet test under [data] in {RULES_FILE}.")
    if id_tells_test_labels(data):
        raise InputError(
            f'The id "{data.id_name}" all but gives the test labels away, so no kit may hold it.\n'
            f"Move it from id to drop under [data] in {RULES_FILE}, and the kit gets opaque ids.\n"
            "Where a solution or long table needs the id, give the rows new, random ids."
        )
    tables = kit_tables(competition.rules, data)
    rules = kit_rules(competition.rules, data, tables)
    rows = {name: len(table) for name, table in tables.items()}
    sample = tables["test"][[data.id_name]].assign(probability=data.split.train_share)
    return {
        **{f"data/{name}.csv": as_csv(table) for name, table in tables.items()},
        "sample_predictions.csv": as_csv(sample),
        "submissions/starter.py": STARTER.encode(),
        "README.md": kit_readme(rules, data, rows).encode(),
        RULES_FILE: rules_text(rules).encode(),
    }
