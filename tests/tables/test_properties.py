from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import InputError
from harness.tables.numbers import to_numbers
from harness.tables.read import read_table
from harness.tables.reading import Reading
from harness.tables.text import as_text, surely_distinct
from harness.tables.write import csv_bytes, text_columns

WORDS = st.one_of(
    st.text('ab01,;."\né#=-', min_size=1, max_size=6).map(str.strip).filter(bool),
    st.sampled_from(["NA", "None", "?", "true", "007", "1.5", "01/02/2024", "Total", "3 kg"]),
)
ROWS = st.tuples(
    st.integers(-(10**15), 10**15),
    st.floats(allow_infinity=False).filter(lambda number: not number.is_integer()),
    st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)),
    WORDS,
    WORDS,
)
PIECES = [
    *(b",", b";", b"\t", b"\n", b"\n", b"\r", b'"', b" ", b"\0", b"\xff", b"\xc3\xa9", b"-", b"%"),
    *(b"a", b"y", b"1", b"0", b".", b"1,5", b"NA", b"Total", b"1/2/2024", b"2024-01-02", b" 9:00"),
]


@given(st.lists(ROWS, min_size=1, max_size=8))
def test_a_written_table_reads_back_the_same(rows):
    frame = pd.DataFrame(rows, columns=["n", "x", "day", "word", "other"])
    reading = Reading(text=tuple(text_columns(frame)))
    back = read_table(csv_bytes(frame), "t", reading, expect=["n"])
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([b"", b"a,y\n", b"a;y\n"]))
def test_any_bytes_give_a_table_or_a_message(pieces, header):
    with suppress(InputError):
        assert read_table(header + b"".join(pieces), "t", expect=["y"]).columns.is_unique


def test_probabilities_may_have_commas_and_percent_signs():
    numbers = to_numbers(pd.Series(["0,125", "25%", " 1e-2", "", "high"]))
    np.testing.assert_array_equal(numbers, [0.125, 0.25, 0.01, np.nan, np.nan])


@given(st.lists(st.text("aé", min_size=1, max_size=9), min_size=1, max_size=8))
def test_cells_that_repeat_never_pass_as_distinct(cells):
    tails = {cell.encode()[-8:] for cell in cells}
    assert surely_distinct(as_text(["sliced off", *cells])[1:]) == (len(tails) == len(cells))
