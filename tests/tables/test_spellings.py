"""Each way of saving one synthetic table reads as the clean file does."""

import gzip
import io
import re
import subprocess
import sys
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from harness.errors import InputError
from harness.tables.read import read_table
from harness.tables.reading import Reading

CLEAN = """\
id,age,income,town,day,y
007,34,12345.5,São Paulo,2024-01-15,Yes
008,51,-2300.25,None,2024-02-03,No
010,28,1.125,New York,2024-03-25,No
011,45,,Köln,2024-11-05,Yes
012,39,45000,Köln,2024-12-30,No
"""
EXPECTED = pd.DataFrame(
    {
        "id": ["007", "008", "010", "011", "012"],
        "age": [34, 51, 28, 45, 39],
        "income": [12345.5, -2300.25, 1.125, np.nan, 45000],
        "town": ["São Paulo", "None", "New York", "Köln", "Köln"],
        "day": np.array(re.findall(r"2024-..-..", CLEAN), "datetime64[us]"),
        "y": ["Yes", "No", "No", "Yes", "No"],
    }
)
LINES = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def lines(*rows):
    return "\n".join(rows) + "\n"


def days(spelling):
    return re.sub(r"2024-..-..", lambda day: pd.Timestamp(day[0]).strftime(spelling), CLEAN)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


ROWS = [list(EXPECTED), *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]
SPELLINGS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace("New York", "\xa0New\xa0York"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "separator line": "sep=;\n" + GERMAN,
    "decimal commas": GERMAN,
    "decimal commas between tabs": GERMAN.replace(";", "\t"),
    "thousands points": GERMAN.replace("12345", "12.345").replace("45000", "45.000"),
    "thousands commas": CLEAN.replace("12345.5", '"$12,345.50"').replace("45000", '"45,000"'),
    "accountant's minus": CLEAN.replace("-2300.25", "(2300.25)"),
    "typographic minus": CLEAN.replace("-2300", "\N{MINUS SIGN}2300"),
    "whole numbers with points": CLEAN.replace(",34,", ",34.0,"),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "quoted after spaces": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
    "stray spaces": CLEAN.replace(",", " , "),
    "title": "Patients, spring\n\n" + CLEAN,
    "padded title": "Patients,,,,,\n,,,,,\n" + CLEAN,
    "title that names a column": "Target:,y\n" + CLEAN,
    "groups above": ",Person,,,Visit,\n" + CLEAN,
    "second header above": "X0,X1,X2,X3,X4,X5\n" + CLEAN,
    "units below": lines(LINES[0], ",years,(EUR),,,", *LINES[1:]),
    "empty rows": lines("", *LINES[:3], "", ",,,,,", *LINES[3:], ",,,,,"),
    "line of spaces": lines(*LINES[:3], "   ", *LINES[3:]),
    "totals": CLEAN + "Total,197,55046.375,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separator after data rows": lines(LINES[0], *(line + "," for line in LINES[1:])),
    "pandas index": EXPECTED.to_csv(),
    "pandas index twice": EXPECTED.reset_index(names="Unnamed: 0").to_csv(),
    "R's write.table": EXPECTED.to_csv(sep=" ", index_label=False, quoting=2, na_rep="NA"),
    "R's write.table without quotes": EXPECTED.to_csv(sep="\t", index_label=False),
    "remark": lines(*LINES[:3], "# checked, twice", *LINES[3:]),
    **{f"missing as {mark}": CLEAN.replace(",,", f",{mark},") for mark in ("NA", "?", " ", "#N/A")},
    **{
        f"dates as {spelling}": days(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", '"%B %d, %Y"'),
            *("%d%b%Y", "%m/%d/%Y 12:00 AM", "%Y-%m-%dT00:00:00Z", "%d/%m/%Y 05:30+05:30"),
        )
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "zip with litter": zipped({"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": "x", "README.txt": "x"}),
    "parquet": EXPECTED.astype({"town": "category"}).set_axis([5, 3, 9, 1, 2]).to_parquet(),
    "excel": workbook({"Notes": [["Read me"]], "Data": [["Patients"], [], *ROWS]}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(spelling):
    content = SPELLINGS[spelling]
    content = content if isinstance(content, bytes) else content.encode()
    pd.testing.assert_frame_equal(read_table(content, "table", expect=["y"]), EXPECTED)


def test_a_workbooks_own_numbers_are_not_taken_for_thousands():
    table = read_table(workbook({"Data": [["x"], [1.125], [2.375]]}), "t", Reading(decimal=","))
    assert table["x"].tolist() == [1.125, 2.375]


def test_rows_of_a_workbook_are_counted_from_the_top_of_the_sheet():
    content = workbook({"Data": [[], [], [None, "a", "b"], [None, "x", "z"], [None, 1, 2]]})
    assert list(read_table(content, "t", Reading(header_row=4))) == ["x", "z"]


def test_parquet_gives_its_named_index_and_its_short_floats_as_csv_does():
    frame = pd.DataFrame({"x": np.float32([0.1, 0.7])}, pd.RangeIndex(1, 3, name="id"))
    assert read_table(frame.to_parquet(), "t").to_dict("list") == {"id": [1, 2], "x": [0.1, 0.7]}


def test_lists_of_answers_are_no_sign_of_decimal_commas():
    assert read_table(b"x\tz\n1.125\t1,2\n2.250\t1,2,3\n", "t")["x"].tolist() == [1.125, 2.25]


def test_as_text_keeps_every_cell_as_typed():
    table = read_table(b"id,p\n007, 0.50\nNA,\n", "t", as_text=True)
    assert table.to_dict("list") == {"id": ["007", "NA"], "p": ["0.50", ""]}


def test_quoted_line_breaks_and_separators_stay_in_their_cell():
    table = read_table(b'a,b\r\n1,"x,\r\n""y"""\r\n2,5" pipe\r\n', "t")
    assert table["b"].tolist() == ['x,\n"y"', '5" pipe']


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["0", "1", "3+", "2", "3+"], ["0", "1", "3+", "2", "3+"]),
        (["12345"] * 150 + ["01234"], ["12345"] * 150 + ["01234"]),
        (["250", "4019"] * 75 + ["0389"], ["250", "4019"] * 75 + ["0389"]),
        (["7", "4019"] * 75 + ["0389"], ["7", "4019"] * 75 + ["0389"]),
        (["7"] * 70_000 + ['"038"'], ["7"] * 70_000 + ["038"]),
        (["7"] * 150 + ["01"], [7] * 150 + [1]),
        (["01", "02", "12"], [1, 2, 12]),
        (["1", "12345678901234567890"], ["1", "12345678901234567890"]),
        (["12.5%", "50%"], [0.125, 0.5]),
        (["None", "None"], ["None", "None"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["Partial", "Partial", "Total"], ["Partial", "Partial", "Total"]),
        (["1"] * 150 + ["2.5"], [1.0] * 150 + [2.5]),
    ],
)
def test_a_column_takes_the_type_that_loses_nothing(cells, expected):
    content = lines("x,y", *(f"{cell},a" for cell in cells)).encode()
    pd.testing.assert_series_equal(read_table(content, "t")["x"], pd.Series(expected, name="x"))


def test_a_big_table_reads_as_its_pieces_do_and_a_late_fault_has_its_row():
    big = LINES[0] + "\n" + lines(*LINES[1:]) * 30_000
    expected = EXPECTED.iloc[np.arange(150_000) % 5].reset_index(drop=True)
    pd.testing.assert_frame_equal(read_table(big.encode(), "t"), expected)
    with pytest.raises(InputError, match='row 150002, column "age": "old"'):
        read_table(f"{big}013,old,1,Bonn,2024-01-01,No\n".encode(), "t")


def test_a_row_of_missing_numbers_is_still_a_row():
    assert len(read_table(b"a,b\n1,2\nNA,NA\n\n3,4\nNA,NA\n", "t")) == 4


def test_a_first_row_of_stated_gaps_is_no_second_header():
    content, reading = (
        b"a,b,y\nlost,refused,u\n1,2,v\n3,4,w\n",
        Reading(missing=("lost", "refused")),
    )
    assert read_table(content, "t", reading, expect=["y"])["y"].tolist() == ["u", "v", "w"]


@pytest.mark.parametrize("stated", ["k. Ä.", " k. Ä.", "k. Ä. ", "k.\xa0Ä.", "k. A\u0308."])
@pytest.mark.parametrize("written", ["k. Ä.", " k. Ä.", "k.\xa0A\u0308. "])
def test_a_stated_gap_matches_whatever_nobody_can_see(stated, written):
    content = lines("n,age,job", "1,30,clerk", f"2,{written},cook", f"3,41,{written}").encode()
    table = read_table(content, "t", Reading(missing=(stated,)), expect=["n"])
    assert table.isna().to_numpy().tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("stated", ["9999-12-31", " 9999-12-31", "12/31/9999", "31 Dec 9999"])
@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_excel"])
def test_a_date_that_stands_for_a_gap_is_one_in_every_format(stated, save):
    days = np.array(["2024-01-02T10:30", "9999-12-31", "2024-02-01"], "datetime64[us]")
    getattr(pd.DataFrame({"n": [1, 2, 3], "day": days}), save)(file := io.BytesIO(), index=False)
    # The second could be either of two days, so it stands for neither.
    table = read_table(file.getvalue(), "t", Reading(missing=(stated, "01/02/2024", "?")))
    assert table["day"].isna().tolist() == [False, True, False]


def test_a_late_row_of_another_column_settles_the_decimal_mark_and_the_order_of_dates():
    rows = ["1.250\t2\t01/02/2024\t03/04/2024"] * 150 + ["3.500\t2,5\t01/02/2024\t13/04/2024"]
    first = read_table(lines("x\tz\tday\tother", *rows).encode(), "t").iloc[0]
    assert (first["x"], first["day"]) == (1250, pd.Timestamp("2024-02-01"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["Tromsø", "Århus", "Città", "12 €", "O\u2019Brien", "MARUÍPE"])
def test_western_letters_need_no_setting_wherever_they_first_stand(word, encoding):
    for cells in ([word] * 50, ["Leeds"] * 10_000 + [word]):
        content = lines("x,y", *(f"{cell},1" for cell in cells)).encode(encoding)
        assert read_table(content, "t", as_text=True)["x"].tolist() == cells


def test_a_python_that_was_built_without_zstandard_reads_tables():
    code = (
        "import sys; sys.modules['_zstd'] = None\n"
        "from harness.tables.read import read_table\n"
        "print(read_table(b'x,y\\n1,2\\n3,4', 't').y.sum())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "6\n"
