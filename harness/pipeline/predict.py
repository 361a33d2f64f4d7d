"""`harness predict`: fit an entry on the training rows, and write its word on new ones."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.competition.config import read_competition
from harness.competition.rules import Competition
from harness.errors import InputError
from harness.pipeline.build_settings import choose_settings, parse_params, usable_entry
from harness.pipeline.fitting import fit_job, require_ok
from harness.pipeline.one_entry import open_for_entry
from harness.records import Entry, Form
from harness.reports.predictions import PredictedRows, predictions_csv
from harness.sandbox.runner import Runner
from harness.store.files import write_atomically
lazy from harness.competition.loading import Data

# Separation, say, makes the probabilities worthless, and the entry's log is not shown.
_FIT_WARNING = re.compile(r"\bFitWarning: (.+)")
# An id and its probability. A table of data may well have a column of that name among others.
_PREDICTIONS_HEADER = re.compile(rb'(?:[^,;"]|"[^"]*")*[,;]"?probability"?(?:[,;]"?class"?)?\s*')


def predict_rows(
    folder: Path,
    typed: str,
    table: Path | None,
    out: Path,
    *,
    params: str | None,
    trust_entries: bool = False,
) -> PredictedRows:
    """Without a table, the rows are the competition's unlabelled ones."""
    competition = read_competition(folder)
    entry = usable_entry(competition, typed)
    if entry.form is Form.PREDICTIONS:
        raise InputError(
            f"{entry.source} holds predictions, and no model that could score new rows.\n"
            "Give the entry that made it."
        )
    keywords = parse_params(params, entry)
    _require_safe_to_write(competition, table, out)
    with open_for_entry(competition, entry, trust_entries=trust_entries) as (runner, data):
        rows = _predict(competition, data, entry, runner, keywords, table)
    try:
        write_atomically(out, predictions_csv(rows))
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.\nChoose another --out.") from None
    return rows


def _require_safe_to_write(competition: Competition, table: Path | None, out: Path) -> None:
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise InputError(f"--out is {out}, but must name a .csv file, such as predictions.csv.")
    inputs = [competition.folder / name for name in competition.rules.data.files()]
    for path in filter(None, [table, *inputs]):
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(
                f"--out is {out}, which is a table that this command reads, and would be lost.\n"
                "Choose another name."
            )
    if out.is_file():
        with out.open("rb") as file:
            header = file.readline(10_000)
        if header and not _PREDICTIONS_HEADER.fullmatch(header):
            raise InputError(
                f"--out is {out}, which holds something other than predictions, and would be "
                "lost.\nChoose another name, or remove that file."
            )


def _predict(
    competition: Competition,
    data: Data,
    entry: Entry,
    runner: Runner,
    params: dict[str, Any] | None,
    table: Path | None,
) -> PredictedRows:
    # Imported here, while the sandbox warms up on another core.
    from harness.metrics import says_yes
    from harness.scoring.score import resolve_cutoff

    ids, X = data.read_new_rows(table) if table else (data.unlabelled_ids, data.X_unlabelled)
    if not len(X):
        cause = f"{table} has no rows" if table else "This competition has no unlabelled rows"
        example = competition.rules.data.test or "new.csv"
        raise InputError(f"{cause}.\nGive a table of rows to predict, such as {example}.")
    split = replace(data.split_for(X), X_test=X)
    runner.hand(split)
    settings = choose_settings(competition, split, entry, runner, params)
    job = fit_job(competition, entry, params=settings.params, drawn=settings.drawn)
    run = require_ok(runner.run(job))
    chances = run.predictions["test"]
    cutoff = resolve_cutoff(competition.rules.scoring.cutoff, split.train_share)
    names = (data.negative_name, data.positive_name)
    return PredictedRows(
        id_name="row" if ids is None else data.id_name,
        ids=[str(row + 1) for row in range(len(X))] if ids is None else ids.tolist(),
        probabilities=chances.tolist(),
        classes=[names[yes] for yes in says_yes(chances, cutoff).tolist()],
        positive=data.positive_name,
        cutoff=cutoff,
        notes=[settings.note, *dict.fromkeys(_FIT_WARNING.findall(run.log))],
    )
