"""An entry's code as tokens that survive renaming, reformatting and new comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pygments.lexers.python import PythonLexer
from pygments.lexers.r import SLexer
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType

from harness.entries.cells import code_cells
from harness.entries.limits import Unusable
from harness.entries.names import form_of
from harness.records import Entry, Form

MAX_CHARACTERS = 200_000
"""Of one entry's code; the rest is not compared."""

OWN_NAME = "<name>"

_DEFINED = re.compile(r"\b(?:def|class) +(\w+)|([\w.]+) *(?:<-|=) *(?:function|lambda)\b")
_IMPORTS = re.compile(
    r"(?m)^[ \t]*(?:lazy +)?(?:from +\S+ +import *\([^)]{0,2000}\)|(?:from +\S+ +)?import .*"
    r"|library\(.*|[%!].*)"
)


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    is_r: bool = False


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    source: Source
    line: int


def entry_tokens(entry: Entry) -> list[Token]:
    sources = list(_sources(entry))
    found = (match for source in sources for match in _DEFINED.findall(source.text))
    defined = {name for match in found for name in match}
    return [token for source in sources for token in _tokens(source, defined)]


def _sources(entry: Entry) -> Iterator[Source]:
    room = MAX_CHARACTERS
    for name in sorted(entry.files, key=lambda name: (name != entry.main, name)):
        form = form_of(name)
        if form is Form.NOTEBOOK:
            try:
                texts = {cell.name: cell.source for cell in code_cells(entry.files[name], name)}
            except Unusable:
                continue
        elif form in (Form.PYTHON, Form.R):
            texts = {name: entry.files[name].decode("utf-8-sig", "replace")}
        else:
            continue
        for place, text in texts.items():
            if room > 0:
                yield Source(place, "\n".join(text[:room].splitlines()) + "\n", form is Form.R)
            room -= len(text)


def _tokens(source: Source, defined: set[str]) -> Iterator[Token]:
    lexemes = _lexemes(source)
    texts = ["", "", *(text for _, text, _ in lexemes), ""]
    for at, (kind, text, line) in enumerate(lexemes):
        owner, before, after = texts[at], texts[at + 1], texts[at + 3]
        if kind in Name or (source.is_r and kind in Keyword.Pseudo):
            # A library's functions and attributes cannot be renamed, so they are evidence.
            is_borrowed = after == "(" or (before in (".", "$") and owner != "self")
            text = text if is_borrowed and text not in defined else OWN_NAME
        elif kind in Number:
            text = text.replace("_", "").lower()
        elif text == "<-" and source.is_r:
            text = "="
        if not (text == "," and after in (")", "]", "}")):
            yield Token(text, source, line)


def _lexemes(source: Source) -> list[tuple[_TokenType, str, int]]:
    """Without comments and imports. A list of strings is one: every team types the same columns."""
    text = _IMPORTS.sub(lambda match: "\n" * match[0].count("\n"), source.text)
    lexer = SLexer() if source.is_r else PythonLexer()
    lexemes: list[tuple[_TokenType, str, int]] = []
    line = 1
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        if kind in String and kind not in String.Doc:
            if len(lexemes) > 1 and lexemes[-1][1] == "," and lexemes[-2][0] is String:
                lexemes.pop()
            _, start, first = (
                lexemes.pop() if lexemes and lexemes[-1][0] is String else (0, '"', line)
            )
            lexemes.append((String, (start + value.strip("'\""))[:200], first))
        elif value.strip() and kind not in Comment and kind not in String:
            lexemes.append((kind, value.strip(), line))
        line += value.count("\n")
    return lexemes
