"""The file that the predict command writes, and what it prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from harness.phrases import counted
from harness.reports.layout import paragraph, table
from harness.reports.text import spreadsheet_cell, spreadsheet_file

_SHOWN = 5


@dataclass(frozen=True)
class PredictedRows:
    id_name: str
    ids: Sequence[str]
    probabilities: Sequence[float]
    classes: Sequence[str]
    positive: str
    cutoff: float
    notes: Sequence[str]


def predictions_csv(rows: PredictedRows) -> bytes:
    cells = {name: spreadsheet_cell(name) for name in set(rows.classes)}
    ids, classes = map(spreadsheet_cell, rows.ids), map(cells.get, rows.classes)
    header = [spreadsheet_cell(rows.id_name), "probability", "class"]
    return spreadsheet_file(chain([header], zip(ids, rows.probabilities, classes, strict=True)))


def predictions_text(rows: PredictedRows, place: str) -> str:
    first = zip(rows.ids[:_SHOWN], rows.probabilities, rows.classes, strict=False)
    parts = [
        table(first, [rows.id_name, "probability", "class"]),
        paragraph(
            f"Wrote {counted(len(rows.ids), 'row')} to {place}, with "
            f"{rows.classes.count(rows.positive):,} above the cutoff of {rows.cutoff:.6g} and so "
            f'called "{rows.positive}".'
        ),
        *map(paragraph, rows.notes),
    ]
    return "\n\n".join(filter(None, parts))
