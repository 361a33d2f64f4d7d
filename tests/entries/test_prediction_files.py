import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.entries.predictions import match_predictions
from harness.records import Entry, Form, Status

IDS = ["007", "100000", "=x"]


def matched(text, ids=IDS):
    content = text if isinstance(text, bytes) else text.encode()
    entry = Entry("ada", "ada.csv", Form.PREDICTIONS, "ada.csv", {"ada.csv": content})
    return match_predictions(entry, np.array(ids, object), "Visit")


@pytest.mark.parametrize(
    "text",
    [
        "Visit,probability\n=x,0.3\n007,0.1\n100000,0.2\n",
        "Visit,probability,class\n007,0.1,No\n100000,0.2,No\n'=x,0.3,No\n",
        "PROB,id\n0.1,007\n0.2,100000\n0.3,=x\n",
        '"","Visit","No.show"\n"1",7,0.1\n"2",1e+05,0.2\n"3","=x",0.3\n',
        ",Visit,p\n0,7.0,0.1\n1,100000.0,0.2\n2,=x,0.3\n",
        "\ufeffVisit;probability\r\n007;0,1\r\n100000;0,2\r\n=x;0,3\r\n",
        "Visit\tprobability\n007\t10%\n100000\t20%\n=x\t30%\n".encode("utf-16"),
    ],
)
def test_predictions_as_tools_save_them_are_matched_by_id(text):
    run = matched(text)
    assert run.status is Status.OK, run.message
    assert run.predictions["test"] == pytest.approx([0.1, 0.2, 0.3])
    assert not run.refit


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Visit,p\n007,0.1\n007,0.1\nzz,0.3\n",
            '2 missing ("100000" and "=x"), 1 repeated ("007"), 1',
        ),
        ("Visit,p\n", "only a header"),
        ("", "empty"),
        ("probability\n0.1\n0.2\n0.3\n", '"Visit"'),
        ("007,0.1\n100000,0.2\n=x,0.3\n", "header"),
        ("Visit,No,Yes\n007,0.9,0.1\n100000,0.8,0.2\n=x,0.7,0.3\n", "2 columns that could be"),
        ("Visit,prediction,chance\n007,0,0.1\n", "2 columns that could be"),
        ("Visit,p\n007,Yes\n100000,\n=x,0.3\n", '2 of 3 probabilities; the first is "Yes"'),
        ("Visit,p\n007,1.5\n100000,0.2\n=x,0.3\n", "1 of 3 probabilities are outside [0, 1]"),
    ],
)
def test_a_wrong_or_ambiguous_file_is_invalid_with_its_reason(text, words):
    run = matched(text)
    assert run.status is Status.INVALID
    assert words in run.message
    assert "\n" not in run.message and "competition.toml" not in run.message


def test_an_id_that_lost_its_zeros_is_not_guessed_between_two():
    assert "1 unknown" in matched("Visit,p\n7,0.1\n07,0.2\n", ["007", "07"]).message


@given(st.lists(st.floats(0, 1), min_size=2, max_size=20), st.randoms())
def test_any_order_of_rows_gives_the_same_floats(values, random):
    ids = [f"r{number}" for number in range(len(values))]
    rows = [f"{name},{value!r}\n" for name, value in zip(ids, values, strict=True)]
    random.shuffle(rows)
    assert matched("Visit,p\n" + "".join(rows), ids).predictions["test"].tolist() == values
