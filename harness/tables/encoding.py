"""A text file's bytes as UTF-8, which is what the parsers read."""

import re

import numpy as np
import pyarrow as pa

from harness.tables.origin import Origin

_WESTERN = "cp1252"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_OTHERS = (
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "mac_roman"),
    *("gb18030", "big5", "cp932", "cp949"),
)
"""What spreadsheets save elsewhere. They are told apart by guesswork, so the user must agree."""
_BLOCK = 2**15
_REPAIR = 'Save it as "CSV UTF-8", Excel or Parquet'


def as_utf8(content: bytes, origin: Origin) -> bytes:
    encoding = origin.reading.encoding or _encoding(content, origin)
    problem = f"is not text in the encoding {encoding}"
    try:
        if encoding != "utf-8" or not _is_sound(content):
            content = content.decode(encoding).encode(errors="replace")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise origin.fault(f"{problem} (line {line:,})", _REPAIR, 'encoding = "..."') from None
    if content.count(b"\0", 0, 40) > min(len(content), 40) // 4:
        raise origin.fault(problem, _REPAIR, 'encoding = "..."')
    return content.removeprefix("\ufeff".encode())


def _encoding(content: bytes, origin: Origin) -> str:
    """Judged where the file first goes beyond ASCII. The rest must then decode without a fault."""
    starts = range(0, len(content), _BLOCK)
    start = next((at for at in starts if not content[at : at + _BLOCK].isascii()), len(content))
    if not (evidence := content[start : start + 2 * _BLOCK]):
        return "utf-8"
    import chardet

    guesses = chardet.detect_all(
        evidence, True, include_encodings=(*_UNICODE, _WESTERN, *_OTHERS), compat_names=False
    )
    best = guesses[0]["encoding"]
    if best is None:
        raise origin.fault("is not text in a usual encoding", _REPAIR, 'encoding = "..."')
    if best.startswith("utf"):
        return best
    fit = {guess["encoding"]: guess["confidence"] for guess in guesses}
    # A handful of names fits many languages, so it takes a wider lead to raise a doubt.
    words = {word for word in re.findall(rb"[A-Za-z\x80-\xff]+", evidence) if not word.isascii()}
    close = fit.get(_WESTERN, 0) >= fit[best] * (0.5 if len(words) < 15 else 0.7)
    if close or evidence.decode(best, "ignore") == evidence.decode(_WESTERN, "replace"):
        return _WESTERN
    raise origin.fault(
        f"is not in UTF-8, and its letters look more like {best} than Western European {_WESTERN}",
        _REPAIR,
        f'encoding = "{best}"',
        f'encoding = "{_WESTERN}"',
    )


def _is_sound(utf8: bytes) -> bool:
    """Arrow checks it in place, where Python would make a copy of up to four times the size."""
    buffers = [None, pa.py_buffer(np.array([0, len(utf8)], np.int64)), pa.py_buffer(utf8)]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
