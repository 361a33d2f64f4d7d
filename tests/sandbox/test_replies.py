import io
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from harness.records import Status
from harness.sandbox.replies import read_log, read_replies

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)
HEADERS = st.dictionaries(
    st.sampled_from(["stage", "values", "event", "predictions", "rows", "status", "message"]),
    JSON | st.sampled_from(["ok", "failed", "test", 3]),
)


@given(st.lists(HEADERS.map(lambda h: json.dumps(h).encode() + b"\n") | st.binary()))
def test_no_reply_raises_or_passes_without_whole_predictions(parts):
    replies = read_replies(io.BytesIO(b"".join(parts)), {"test": 3}, None)
    assert replies.status is not Status.OK or len(replies.predictions["test"]) == 3
    assert replies.message.isprintable()


@given(st.lists(st.floats(), min_size=3, max_size=3))
def test_forged_predictions_are_checked_again_outside_the_sandbox(values):
    sent = b'{"predictions": "test", "rows": 3}\n' + np.array(values).tobytes()
    replies = read_replies(io.BytesIO(sent + b'{"status": "ok"}\n'), {"test": 3}, None)
    assert (replies.status is Status.OK) == all(0 <= value <= 1 for value in values)


def test_more_numbers_than_were_asked_for_are_never_read():
    sent = io.BytesIO(b'{"predictions": "test", "rows": 1000}\n' + bytes(8000))
    assert read_replies(sent, {"test": 3}, None).status is Status.INVALID
    assert sent.tell() < 100


@given(st.integers(0, 400_000))
def test_a_log_accounts_for_every_byte(size):
    head, _, rest = read_log(io.BytesIO(b"x" * size)).partition("\n[... ")
    dropped, _, tail = rest.partition(" bytes left out ...]\n")
    assert len(head) + int(dropped.replace(",", "") or 0) + len(tail) == size
