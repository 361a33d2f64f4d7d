"""A team's table of predictions, matched to the test rows by id and never by position."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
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
from harness.tables.text import Text, from_pandas, matches, rewrite

_PROBABILITY = re.compile(r"(?i)p|(predicted.)?prob(s|a|ability|abilities)?")


def match_predictions(entry: Entry, test_ids: NDArray[np.object_], id_name: str) -> Run:
    try:
        table = read_table(
            entry.files[entry.main], entry.main, as_text=True, expect=[id_name], max_bytes=MAX_BYTES
        )
        values = _in_test_order(table, pa.array(test_ids, pa.large_string()), id_name)
    except InputError as error:
        return Run(entry.team, Status.INVALID, " ".join(str(error).split()), refit=False)
    except Unusable as fault:
        return Run(entry.team, Status.INVALID, f"{entry.main} {fault}", refit=False)
    return Run(entry.team, Status.OK, predictions={"test": values}, refit=False)


def _in_test_order(table: pd.DataFrame, test_ids: Text, id_name: str) -> Predictions:
    id_column, probability_column = _columns(list(table.columns), id_name)
    if table.empty:
        raise Unusable(f"has only a header. It needs a row for each of {len(test_ids):,} test ids.")
    ids = from_pandas(table[id_column])
    if (rows := _rows_of(test_ids, ids)) is None:
        ids = _respelled(ids, test_ids)
        if (rows := _rows_of(test_ids, ids)) is None:
            raise _wrong_ids(ids, test_ids)
    texts = table[probability_column]
    values = to_numbers(texts)
    if (unreadable := np.isnan(values)).any():
        first = int(unreadable.argmax())
        raise Unusable(
            f"has no number for {unreadable.sum():,} of {len(values):,} probabilities; "
            f"the first is {quoted(texts.iloc[first])} for the id {quoted(ids[first].as_py())}."
        )
    if fault := probability_fault(values, len(test_ids)):
        raise Unusable(f"cannot be scored: {fault}.")
    return np.asarray(values[rows], np.float64)


def _rows_of(test_ids: Text, ids: Text) -> NDArray[np.int32] | None:
    """Where each test id stands, unless some id is missing, repeated or unknown."""
    rows = pc.index_in(test_ids, ids)
    return None if rows.null_count or len(ids) != len(test_ids) else np.asarray(rows)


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


def _respelled(ids: Text, test_ids: Text) -> Text:
    """Spreadsheets turn 007 into 7 and guard =x as '=x; pandas writes 7.0, and R 1e+05."""
    plain = _plainly(test_ids)
    shared = pc.is_in(plain, _repeated(plain))
    originals = test_ids.take(pc.index_in(_plainly(ids), pc.if_else(shared, None, plain)))
    return pc.if_else(pc.is_in(ids, test_ids), ids, pc.coalesce(originals, ids))


def _plainly(ids: Text) -> Text:
    plain = pc.replace_substring_regex(ids, r"^'?0*(\d+?)(?:[.,]0+)?$|^'", r"\1")
    short = matches(plain, r"^\d([.,]\d+)?e\+\d\d$")
    return pc.replace_with_mask(plain, short, rewrite(plain.filter(short), _spelled_out))


def _spelled_out(number: str) -> str:
    digits, power = re.sub("[.,]", "", number).split("e+")
    return digits.ljust(int(power) + 1, "0") if len(digits) <= int(power) + 1 else number


def _repeated(ids: Text) -> Text:
    values, counts = ids.value_counts().flatten()
    return values.filter(pc.greater(counts, 1))


def _wrong_ids(ids: Text, test_ids: Text) -> Unusable:
    def absent(some: Text, others: Text) -> Text:
        return some.filter(pc.invert(pc.is_in(some, others))).unique().sort()

    wrong = {
        "missing": absent(test_ids, ids).to_pylist(),
        "repeated": _repeated(ids).to_pylist(),
        "unknown": absent(ids, test_ids).to_pylist(),
    }
    faults = [
        f"{len(found):,} {fault} ({quoted_list(found, 4)})"
        for fault, found in wrong.items()
        if found
    ]
    return Unusable(
        f"has wrong ids: {', '.join(faults)}. Give each of the {len(test_ids):,} test ids once."
    )
