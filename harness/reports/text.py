"""Users' text, kept as text wherever it is shown."""

import csv
import io
import re
from collections.abc import Iterable

# Controls, line breaks, marks that reverse the text around them, and bytes that were not text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^( *\d*)([-+.)])(?= |-|$)")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]*%?")


def printable(text: str) -> str:
    """On one line, with whatever a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def spreadsheet_cell(text: str) -> str:
    """As `spreadsheet_text`, for a cell that may be a number: a sign alone makes no formula."""
    return text if _SIGNED_NUMBER.fullmatch(text) else spreadsheet_text(text)


def spreadsheet_file(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV of cells that are already safe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    text = out.getvalue()
    # Excel garbles accents unless the file starts with a byte order mark.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    escaped = _LIST_MARKER.sub(r"\1\\\2", escaped)
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
