"""A team's table of predictions, matched to the test rows by id and never by position."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.entries.limits import MAX_BYTES, Unusable
from harness.entries.names import squashed
from harness.entries.probabilities import probability_fault
from harness.errors import InputError
from harness.phrases import quoted, quoted_list
from harness.records import Entry, Predictions, Run, Status
from harness.tables.names import find_column
from harness.tables.numbers import to_numbers
from harness.tables.read import read_table

_PROBABILITY = re.compile(r"(?i)p|(predicted.)?prob(s|a|ability|abilities)?")


def match_predictions(entry: Entry, test_ids: NDArray[np.object_], id_name: str) -> Run:
    try:
        table = read_table(
            entry.files[entry.main], entry.main, as_text=True, expect=[id_name], max_bytes=MAX_BYTES
        )
        values = _in_test_order(table, pd.Index(test_ids, dtype=str), id_name)
    except InputError as error:
        return Run(entry.team, Status.INVALID, " ".join(str(error).split()), refit=False)
    except Unusable as fault:
        return Run(entry.team, Status.INVALID, f"{entry.main} {fault}", refit=False)
    return Run(entry.team, Status.OK, predictions={"test": values}, refit=False)


def _in_test_order(table: pd.DataFrame, test_ids: pd.Index, id_name: str) -> Predictions:
    id_column, probability_column = _columns(list(table.columns), id_name)
    if table.empty:
        raise Unusable(f"has only a header. It needs a row for each of {len(test_ids):,} test ids.")
    ids = _respelled(pd.Index(table[id_column]), test_ids)
    _refuse_wrong_ids(ids, test_ids)
    texts = table[probability_column]
    values = to_numbers(texts)
    if (unreadable := np.isnan(values)).any():
        first = int(unreadable.argmax())
        raise Unusable(
            f"has no number for {unreadable.sum():,} of {len(values):,} probabilities; "
            f"the first is {quoted(texts.iloc[first])} for the id {quoted(ids[first])}."
        )
    if fault := probability_fault(values, len(test_ids)):
        raise Unusable(f"cannot be scored: {fault}.")
    return np.asarray(values[ids.get_indexer(test_ids)], np.float64)


def _columns(names: list[str], id_name: str) -> tuple[str, str]:
    found = [name for name in names if squashed(name) in (squashed(id_name), "id")]
    id_column = find_column(names, id_name) or (found[0] if len(found) == 1 else None)
    if id_column is None:
        raise Unusable(
            f'has no column "{id_name}": its first row is {quoted_list(names, 3)}. Predictions are '
            f'matched by id, so start with the header "{id_name},probability".'
        )
    others = [name for name in names if name != id_column]
    others = list(filter(_PROBABILITY.fullmatch, others)) or others
    if not others:
        raise Unusable('has only ids. Add a column "probability", for the positive class.')
    if len(others) > 1:
        raise Unusable(
            f"has {len(others)} columns that could be the probability: {quoted_list(others, 3)}. "
            'Name the one for the positive class "probability".'
        )
    return id_column, others[0]


def _respelled(ids: pd.Index, test_ids: pd.Index) -> pd.Index:
    """Spreadsheets turn 007 into 7 and guard =x as '=x; pandas writes 7.0, and R 1e+05."""
    unknown = ~ids.isin(test_ids)
    if not unknown.any():
        return ids
    plain = _plainly(test_ids)
    distinct = ~plain.duplicated(keep=False)
    originals = pd.Series(test_ids[distinct], plain[distinct])
    found = originals.reindex(_plainly(ids))
    return ids.where(~unknown | found.isna().to_numpy(), found.to_numpy())


def _plainly(ids: pd.Index) -> pd.Index:
    def spelled_out(match: re.Match[str]) -> str:
        digits, power = match[1] + (match[2] or ""), int(match[3])
        return digits.ljust(power + 1, "0") if len(digits) <= power + 1 else match[0]

    plain = ids.str.removeprefix("'").str.replace(r"^0*(\d+?)(?:[.,]0+)?$", r"\1", regex=True)
    return plain.str.replace(r"^(\d)(?:[.,](\d+))?e\+(\d\d)$", spelled_out, regex=True)


def _refuse_wrong_ids(ids: pd.Index, test_ids: pd.Index) -> None:
    wrong = {
        "missing": test_ids.difference(ids),
        "repeated": ids[ids.duplicated()].unique(),
        "unknown": ids.difference(test_ids),
    }
    faults = [
        f"{len(found):,} {fault} ({quoted_list(found, 4)})"
        for fault, found in wrong.items()
        if len(found)
    ]
    if faults:
        raise Unusable(
            f"has wrong ids: {', '.join(faults)}. Give each of the {len(test_ids):,} test ids once."
        )
