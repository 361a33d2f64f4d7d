"""The test rows' labels and Usage, from the test table or the solution."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.competition.data_rules import DataRules
from harness.competition.files import labels_of, unique_ids
from harness.competition.labels import UNLABELLED, Classes
from harness.errors import InputError
from harness.phrases import quoted_list
from harness.records import Answers
from harness.tables.cells import Cells
from harness.tables.text import Text, as_text, flags

USAGE = "Usage"
_USES = ("public", "private", "ignored")


def usage_column(cells: Cells) -> str | None:
    """The column that splits the scored rows, and not a feature that shares its name."""
    column = cells.find(USAGE)
    return column if column and (_uses(cells, column) >= 0).all() else None


def read_answers(
    test: Cells,
    ids: Text | None,
    solution: Cells | None,
    classes: Classes,
    rules: DataRules,
    *,
    usage_is_feature: bool,
) -> Answers | None:
    """In the test file's order; None if no row has a label."""
    labels = _labels(test, column, classes) if (column := test.find(rules.target)) else None
    uses = None if usage_is_feature else _checked_uses(test)
    if solution:
        if ids is None or rules.id is None:
            raise InputError(
                f"{solution.origin.name} is matched to the test rows by id, but no id is named.\n"
                "Set id under [data] in competition.toml (init: --id)."
            )
        places = _match(test, ids, solution, unique_ids(solution, rules.id))
        column = solution.require(rules.target, "target")
        solved = _labels(solution, column, classes)[places]
        if labels is not None and (clash := (labels != UNLABELLED) & (labels != solved)).any():
            raise solution.fault(
                int(places[clash.argmax()]),
                column,
                f"differs from this id's label in {test.origin.name}",
                "Keep the test labels in one of the two files",
            )
        labels = solved
        if (labels == UNLABELLED).all():
            raise solution.origin.fault("has no labels", "Fill in the target column")
        if (solved_uses := _checked_uses(solution)) is not None:
            uses = solved_uses[places]
    if labels is None or (labels == UNLABELLED).all():
        return None
    uses = np.zeros(len(labels), np.int64) if uses is None else uses
    scored = labels != UNLABELLED
    return Answers(np.maximum(labels, 0), scored & (uses == 0), scored & (uses == 1))


def _labels(cells: Cells, column: str, classes: Classes) -> NDArray[np.int64]:
    return classes.encode(labels_of(cells, column), cells.origin.name, cells.rows)


def _uses(cells: Cells, column: str) -> NDArray[np.int64]:
    places = pc.index_in(pc.ascii_lower(cells.text(column)), as_text(_USES))
    return np.asarray(places.fill_null(-1).to_numpy(), np.int64)


def _checked_uses(cells: Cells) -> NDArray[np.int64] | None:
    if not (column := cells.find(USAGE)):
        return None
    uses = _uses(cells, column)
    if (uses < 0).any():
        raise cells.fault(
            int(uses.argmin()),
            column,
            "is not Public, Private or Ignored",
            "Write one of the three",
        )
    return uses


def _match(test: Cells, ids: Text, solution: Cells, solved_ids: Text) -> NDArray[np.int64]:
    """Each test row's place in the solution."""
    places = pc.index_in(ids, solved_ids)
    if not places.null_count and len(ids) == len(solved_ids):
        return np.asarray(places.to_numpy(), np.int64)
    absent = ids.filter(places.is_null())
    spare = solved_ids.filter(~flags(pc.is_in(solved_ids, ids)))
    faults = [
        f"{verb} {len(found):,} {which} ({quoted_list(found.to_pylist(), 4)})"
        for verb, found, which in (
            ("lacks", absent, f"of the ids in {test.origin.name}"),
            ("has", spare, f"that {test.origin.name} does not have"),
        )
        if len(found)
    ]
    raise solution.origin.fault(
        " and ".join(faults),
        "Give both files the same ids, spelled alike: a spreadsheet may have cut leading zeros",
    )
