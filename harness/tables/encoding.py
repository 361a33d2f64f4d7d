"""A text file's bytes as UTF-8, which is what the parsers read."""

from bs4.dammit import UnicodeDammit

from harness.tables.origin import Origin

# In a fixed order: a guess could read the training and the test table differently.
_ENCODINGS = ("utf-8", "windows-1252")


def as_utf8(content: bytes, origin: Origin) -> bytes:
    if stated := origin.reading.encoding:
        try:
            return content.decode(stated).removeprefix("\ufeff").encode(errors="replace")
        except UnicodeError:
            raise _not_text(origin, stated) from None
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    used, text = str(decoded.original_encoding), decoded.unicode_markup or ""
    usual = used.startswith(("utf", *_ENCODINGS)) and not decoded.contains_replacement_characters
    if not usual or text.count("\0", 0, 40) > min(len(text), 40) // 4:
        raise _not_text(origin, "UTF-8, UTF-16 or Windows-1252")
    return decoded.markup if used == "utf-8" else text.encode(errors="replace")


def _not_text(origin: Origin, encoding: str) -> Exception:
    return origin.fault(
        f"is not text in the encoding {encoding}",
        'Save it as "CSV UTF-8", Excel or Parquet',
        'encoding = "..."',
    )
