"""A text file's bytes as UTF-8, which is what the parsers read."""

import logging

from bs4.dammit import UnicodeDammit

from harness.tables.origin import Origin

# In a fixed order: a guess could read the training and the test table differently.
_ENCODINGS = ("utf-8", "windows-1252")

# Its warning about bytes that are not text would stand above our own message.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def as_utf8(content: bytes, origin: Origin) -> bytes:
    stated, utf8 = origin.reading.encoding, b""
    if stated:
        try:
            text = content.decode(stated).removeprefix("\ufeff")
        except UnicodeError:
            text = None
    else:
        decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
        usual = str(decoded.original_encoding).startswith(("utf", *_ENCODINGS))
        sound = usual and not decoded.contains_replacement_characters
        text = decoded.unicode_markup if sound else None
        utf8 = decoded.markup if decoded.original_encoding == "utf-8" else b""
    if text is None or text.count("\0", 0, 40) > min(len(text), 40) // 4:
        raise origin.fault(
            f"is not text in the encoding {stated or 'UTF-8, UTF-16 or Windows-1252'}",
            'Save it as "CSV UTF-8", Excel or Parquet',
            'encoding = "..."',
        )
    return utf8 or text.encode(errors="replace")
