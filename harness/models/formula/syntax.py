"""A formula's text, parsed by R's grammar. Nothing in it is ever run as Python."""

import re
from dataclasses import dataclass

MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?(?![\w.])
    | (?P<name>[\w.]+)
    | `(?P<quoted>[^`]+)`
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<sign>%in%|%/%|%%|\*\*|[<>=!]=|[-+*/:^()<>&|!,=~])
    )""",
    re.VERBOSE,
)
_RESPONSE = re.compile(r"\s*(?:`([^`]+)`\s*|([^`~\"']*))~")
_BINDING = {
    sign: strength
    for strength, signs in enumerate(
        ["|", "&", "!", "< > <= >= == !=", "+ -", "* /", "%in% %% %/%", ":", "negative", "^"], 1
    )
    for sign in signs.split()
}
_CONSTANTS = {"TRUE": True, "FALSE": False}


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Constant:
    value: float | str | bool


@dataclass(frozen=True)
class Call:
    """A function, an operator, or "(" for brackets."""

    function: str
    arguments: tuple[Node, ...]
    options: tuple[tuple[str, Node], ...] = ()


type Node = Name | Constant | Call


def parse(formula: str) -> tuple[str, Node]:
    """The name before ~, which may be empty, and the tree of what follows."""
    if not isinstance(formula, str):
        raise ValueError(f'The formula is {formula!r}, and must be text such as "Age + Gender".')
    found = _RESPONSE.match(formula)
    parser = _Parser(formula, found.end() if found else 0)
    tree = parser.expression(0, depth=0)
    if parser.tokens:
        raise parser.fault("an operator such as +")
    response = (found[1] or found[2].strip()) if found else ""
    return re.sub(r"^(?:as\.)?factor\((.*)\)$", r"\1", response), tree


class _Parser:
    def __init__(self, formula: str, position: int) -> None:
        self.formula = formula
        self.tokens: list[tuple[str, str]] = []
        end = len(formula.rstrip())
        while position < end:
            token = _TOKEN.match(formula, position)
            if not token or not token.lastgroup:
                self.tokens.append(("unknown", formula[position:].lstrip()[0]))
                break
            self.tokens.append((token.lastgroup, token[token.lastgroup]))
            position = token.end()
        self.tokens.reverse()

    def fault(self, expected: str) -> ValueError:
        found = f'has "{self.tokens[-1][1]}"' if self.tokens else "ends"
        return ValueError(
            f'The formula "{self.formula}" {found} where {expected} should come. '
            "A name with spaces or signs goes in backticks: `Blood pressure`."
        )

    def sign(self) -> str:
        return self.tokens[-1][1].replace("**", "^") if self.next_is("sign") else ""

    def next_is(self, kind: str) -> bool:
        return bool(self.tokens) and self.tokens[-1][0] == kind

    def take(self, sign: str) -> bool:
        if found := self.sign() == sign:
            self.tokens.pop()
        return found

    def expression(self, tighter_than: int, depth: int) -> Node:
        _require_shallow(depth)
        left = self.operand(depth + 1)
        while (sign := self.sign()) != "!" and _BINDING.get(sign, 0) > tighter_than:
            self.tokens.pop()
            # Only ^ groups from the right.
            left = Call(sign, (left, self.expression(_BINDING[sign] - (sign == "^"), depth + 1)))
        return left

    def operand(self, depth: int) -> Node:
        for sign, binding in (("-", "negative"), ("+", "negative"), ("!", "!")):
            if self.take(sign):
                return Call(sign, (self.expression(_BINDING[binding], depth),))
        if self.take("("):
            inside = self.expression(0, depth)
            if not self.take(")"):
                raise self.fault('")"')
            return Call("(", (inside,))
        if not self.tokens or self.next_is("sign") or self.next_is("unknown"):
            raise self.fault("a column's name")
        kind, text = self.tokens.pop()
        if kind == "number":
            return Constant(float(text))
        if kind == "text":
            return Constant(text[1:-1])
        if kind == "name" and text in _CONSTANTS:
            return Constant(_CONSTANTS[text])
        return self.call(text, depth) if kind == "name" and self.take("(") else Name(text)

    def call(self, function: str, depth: int) -> Call:
        arguments, options = [], []
        while True:
            argument = self.expression(0, depth)
            if isinstance(argument, Name) and self.take("="):
                options.append((argument.text, self.expression(0, depth)))
            else:
                arguments.append(argument)
            if self.take(")"):
                return Call(function, tuple(arguments), tuple(options))
            if not self.take(","):
                raise self.fault('")"')


def _require_shallow(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"The formula is nested more than {MAX_DEPTH} deep, the limit.")


def spell(node: Node, depth: int = 0) -> str:
    """The expression as R prints it, which is how coefficients are named."""
    _require_shallow(depth)
    match node:
        case Name(text):
            return text if re.fullmatch(r"(?:[^\W\d_]|\.)[\w.]*", text) else f"`{text}`"
        case Constant(str(text)):
            return f'"{text}"'
        case Constant(bool(truth)):
            return "TRUE" if truth else "FALSE"
        case Constant(number):
            return f"{number:.15g}"
    parts = [spell(argument, depth + 1) for argument in node.arguments]
    if node.function not in _BINDING:
        parts += [f"{option} = {spell(value, depth + 1)}" for option, value in node.options]
        return f"{node.function.removesuffix('(')}({', '.join(parts)})"
    if len(parts) == 1:
        return node.function + parts[0]
    tight = node.function in ("^", ":", "/", "%%", "%/%")
    return (node.function if tight else f" {node.function} ").join(parts)
