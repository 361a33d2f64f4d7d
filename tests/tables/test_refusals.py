"""What cannot be read safely gets a message, and each setting that one names resolves it."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from harness.errors import InputError
from harness.tables.limits import MAX_COLUMNS
from harness.tables.read import read_table
from harness.tables.reading import Reading


def two_sheets():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        pd.DataFrame({"x": [1, 2], "y": 0}).to_excel(writer, sheet_name="Old", index=False)
        pd.DataFrame({"x": [3, 4], "y": 0}).to_excel(writer, sheet_name="New", index=False)
    return buffer.getvalue()


def damaged_zip(method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("a.csv", "x\n1\n" * 99)
    header, name, rest = file.getvalue().partition(b"a.csv")
    return header + name + b"????" + rest[4:]


def two_tables():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.csv", "x\n1\n")
        archive.writestr("b.csv", "x\n2\n")
    return buffer.getvalue()


def message(content, name="t", **options):
    with pytest.raises(InputError) as caught:
        read_table(content, name, Reading(), **options)
    return str(caught.value)


DIRTY = b"x,y\n1,a\n\n2,b\nabout 3,c\n"
FEBRUARY = [pd.Timestamp("2024-02-01")]
AMBIGUOUS = {
    "dates": (b"x,y\n01/02/2024,a\n", 'row 2, column "x"', {"dates": "day-first"}, FEBRUARY),
    "comma": (b'x,y\n"1,234",a\n', 'row 2, column "x": "1,234"', {"decimal": "."}, [1234]),
    "point": (b"x;y\n1.234;a\n", 'row 2, column "x": "1.234"', {"decimal": ","}, [1234]),
    "no header": (b"1,2\n3,4\n", "row 1", {"header_row": 0, "columns": ("x", "y")}, [1, 3]),
    "two headers": (b"a,b\nx,y\n1,2\n3,4\n", "1 and 2", {"header_row": 2}, [1, 3]),
    "repeated name": (b"x,x\n1,2\n", "columns 1 and 2", {"columns": ("x", "z")}, [1]),
    "word as text": (DIRTY, 'row 5, column "x"', {"text": ("x",)}, ["1", "2", "about 3"]),
    "word as missing": (DIRTY, '"about 3"', {"missing": ("about 3",)}, [1, 2]),
    "infinity": (b"x,y\n1,a\ninf,b\n", "row 3", {"missing": ("inf",)}, [1]),
    "units": (b"x,y\n70 kg,a\n81.5 kg,b\n", '"70 kg"', {"numbers": ("x",)}, [70, 81.5]),
    "sheets": (two_sheets(), '"Old" and "New"', {"sheet": "New"}, [3, 4]),
    "encoding": ("x,y\nž,1\n".encode("utf-16-le"), "not text", {"encoding": "utf-16-le"}, ["ž"]),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_an_ambiguity_names_its_place_and_a_setting_that_resolves_it(case):
    content, place, settings, expected = AMBIGUOUS[case]
    said = message(content)
    assert place in said
    assert all(f"{setting} = " in said for setting in settings)
    assert read_table(content, "t", Reading(**settings))["x"].dropna().tolist() == expected


FAULTY = {
    "empty": (b"", "is empty"),
    "only line ends": (b"\n\n\n\n\n\n", "is empty"),
    "cut short": (b"x,y,z\n1,2,3\n4,5", "row 3: found 2 values"),
    "cut short, with a #": (b"x,y,z\n#1,2,3\n#2,5\n", "row 3: found 2 values"),
    "unquoted decimal commas": (b"x,y\n1,2,5\n2,3,5\n", "row 2: found 3 values"),
    "unquoted comma": (b"x,y\n1,a\n2,b\n3,c,d\n", "row 4: found 3 values"),
    "open quote": (b'x,y\n1,a\n2,"b\n3,c\n4,d\n', "row 3: a quotation mark"),
    "two open quotes": (b'x,y\n1,a\n2,"b\n3,c\n4,"d\n', "row 3: a quotation mark"),
    "both decimal marks": (b"x;y\n1.5;a\n2.5;a\n2,5;b\n", 'row 4, column "x": "2,5"'),
    "both date orders": (b"x,y\n13/01/2024,a\n01/13/2024,b\n", "both orders"),
    "no such day": (b"x,y\n2024-02-28,a\n2024-02-30,b\n", '"2024-02-30" is not a date'),
    "web page": (b"<!DOCTYPE html>\n<html>", "is not a table"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x81\0\0\0\x01", "is not text"),
    "damaged gzip": (gzip.compress(b"x\n1\n" * 99)[:-9], "cannot be unpacked"),
    "damaged Zstandard": (damaged_zip(zipfile.ZIP_ZSTANDARD), "cannot be unpacked"),
    "damaged bzip2": (damaged_zip(zipfile.ZIP_BZIP2), "cannot be unpacked"),
    "damaged workbook": (b"\xd0\xcf\x11\xe0" + bytes(99), "as a workbook"),
    "damaged parquet": (b"PAR1\x15" + bytes(99), "as Parquet"),
    "lists in parquet": (pd.DataFrame({"x": [[1]]}).to_parquet(), 'column "x"'),
    "two tables": (two_tables(), '"a.csv" and "b.csv"'),
    "packed thrice": (gzip.compress(gzip.compress(gzip.compress(b"x\n1\n"))), "packed more"),
    "too wide": (b"x," * MAX_COLUMNS + b"x\n", "the limit is 20,000"),
}


@pytest.mark.parametrize("case", FAULTY)
def test_a_faulty_file_is_refused_with_the_cause(case):
    content, cause = FAULTY[case]
    assert cause in message(content)


def test_a_header_row_below_the_last_row_is_named():
    with pytest.raises(InputError, match="no header in row 9"):
        read_table(b"x,y\n1,0\n", "t", Reading(header_row=9))


def test_the_size_limit_holds_for_what_is_unpacked():
    assert "limit of 1 MB" in message(gzip.compress(b"1\n" * 2**20), max_bytes=2**20)


def test_a_file_named_as_text_reaches_no_other_parser():
    assert "named as text" in message(two_sheets(), "team.csv")


def test_no_setting_is_offered_for_a_file_that_the_rules_do_not_govern():
    with pytest.raises(InputError, match="about 3") as caught:
        read_table(DIRTY, "t")
    assert "competition.toml" not in str(caught.value)


def test_control_characters_in_a_cell_do_not_reach_the_terminal():
    assert "\x1b" not in message(b"x,y\n1,a\n2,a\n\x1b[2J,b\n")
