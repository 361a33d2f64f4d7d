import pytest

from harness.errors import InputError
from harness.tables.read import read_table
from harness.tables.reading import Reading


def test_utf_16_that_is_stated_to_be_utf_8_is_refused():
    with pytest.raises(InputError, match="not text in the encoding utf-8"):
        read_table("x,y\n1,2\n".encode("utf-16-le"), "t", Reading(encoding="utf-8"))


def test_bytes_that_are_not_text_get_our_message_alone(caplog):
    with pytest.raises(InputError, match="not text"):
        read_table(b"x,y\n\x81\x8d\xff,1\n", "t")
    assert not caplog.records
