import pandas as pd
import pytest

from harness.errors import InputError
from harness.tables.read import read_table


def born(*dates):
    content = "\n".join(["born,y", *(f"{date},1" for date in dates)]).encode()
    return read_table(content, "people.csv")["born"].tolist()


def test_a_two_digit_year_that_could_be_either_century_is_refused():
    with pytest.raises(InputError, match=r'"3/14/45" may lie in the 1940s or the 2040s'):
        born("3/15/72", "3/14/45")


def test_other_years_are_read():
    assert born("3/15/72", "3/14/24") == [pd.Timestamp("1972-03-15"), pd.Timestamp("2024-03-14")]
    assert born("3/15/1945", "3/14/2045")[1] == pd.Timestamp("2045-03-14")
