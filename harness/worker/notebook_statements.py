"""A notebook's top-level statements, with the names that each reads and changes."""

import __future__

import ast
import dis
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

from harness.entries.cells import Cell

_MARK = re.compile(r"(?im)^#\s*harness:\s*(run|skip)\s*$")
_FOREIGN_CELL = re.compile(r"\s*%%(?!time\b|capture\b|prun\b)")
_MAGIC = re.compile(
    r"[%!?].*|[\w.]+\?+\s*|[\w, ]+=\s*[%!].*|(?:pip3?|conda|mamba|cd|ls|cat|mkdir) .*"
)
_BINDING = re.compile(
    r"(?m)^(?:def|class) +(\w+)|^(\w+) *(?:[-+|:]?=|:|\[)|^(?:from \S+ )?import (.+)"
)

# Methods that change a list, dict, set or unfitted model. `fit` is not one: it is exploration.
_CHANGING_METHODS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
    *("update", "setdefault", "add", "discard", "set_params", "set_output"),
}
_EXPLORING_METHOD = re.compile(r"(?:partial_)?fit|predict|transform|score")
_SETTINGS = {"seed", "manual_seed", "set_seed", "set_config"}
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


@dataclass
class Statement:
    code: CodeType | SyntaxError
    """The error stands for a whole cell that does not compile, and matters only if it is needed."""
    reads: set[str] = field(default_factory=set)
    reads_when_called: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    changes_when_called: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)
    """The changed names whose earlier values surely no longer matter."""
    calls: dict[str, set[str]] = field(default_factory=dict)
    """The names passed to each function that it calls."""
    changes_arguments: bool = False
    method_calls: dict[str, set[str]] = field(default_factory=dict)
    """The names on which it calls each method."""
    changing_methods: set[str] = field(default_factory=set)
    """For a class, the methods that change their object."""
    same_as: str = ""
    """For `a = b`, the name b: changing a in place changes it too."""
    always: bool = False
    imports_everything: bool = False


def statements_of(cell: Cell) -> list[Statement]:
    marks = {mark.lower() for mark in _MARK.findall(cell.source)}
    if "skip" in marks or _FOREIGN_CELL.match(cell.source):
        return []
    try:
        statements = [_statement(node, cell.name) for node in _top_level(_parse(cell))]
    except SyntaxError as error:
        bound = " ".join(" ".join(groups) for groups in _BINDING.findall(cell.source))
        names = set(re.findall(r"\w+", bound))
        statements = [Statement(error, changes=names)]
    for statement in statements:
        statement.always |= "run" in marks
    return statements


def _parse(cell: Cell) -> ast.Module:
    """Only a line that Python rejects is taken for a magic, so strings and `%` sums stay whole."""
    lines = cell.source.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), cell.name)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            text = lines[at].lstrip()
            indent = lines[at].removesuffix(text)
            if timed := re.match(r"%time +(.+)", text):
                lines[at] = indent + timed[1]
            elif _MAGIC.fullmatch(text):
                lines[at] = indent + "pass"
                while text.endswith("\\") and (at := at + 1) < len(lines):
                    text, lines[at] = lines[at], ""
            else:
                raise


def _top_level(tree: ast.Module) -> Iterator[ast.stmt]:
    """Splits `import numpy, seaborn`, so that a package for plots need not be installed."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (ast.copy_location(ast.Import([name]), node) for name in node.names)
        elif not (isinstance(node, ast.If) and "__name__ ==" in ast.unparse(node.test)):
            yield node


def _statement(node: ast.stmt, filename: str) -> Statement:
    # Annotations are left unevaluated, so that one cannot pull exploration in.
    code = compile(ast.Module([node], []), filename, "exec", __future__.annotations.compiler_flag)
    statement = Statement(code, always=_is_setting(node))
    statement.changes = _note_names(code, statement, called=False)
    if isinstance(node, ast.Assign | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
        statement.replaces = set(statement.changes)
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        statement.changes_when_called |= _changed_in_place(node) & statement.reads_when_called
        parameters = {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}
        statement.changes_arguments = bool(_changed_in_place(node) & parameters - {"self"})
        if isinstance(node, ast.ClassDef):
            statement.changing_methods = _changing_methods(node)
    else:
        statement.changes |= _changed_in_place(node) & statement.reads
        statement.method_calls = _method_calls(node)
        for call in ast.walk(node):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
                passed = (*call.args, *(keyword.value for keyword in call.keywords))
                names = (value.id for value in passed if isinstance(value, ast.Name))
                statement.calls.setdefault(call.func.id, set()).update(names)
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
        statement.same_as = node.value.id
    if isinstance(node, ast.Delete):
        # Tidying up with `del` must not take away what build needs.
        statement.changes = _changed_in_place(node)
    statement.imports_everything = isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
    return statement


def _note_names(code: CodeType, statement: Statement, *, called: bool) -> set[str]:
    """Returns the names that `code` binds. Bytecode knows which are global; the tree does not."""
    bound: set[str] = set()
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in ("LOAD_NAME", "LOAD_GLOBAL") and name not in bound:
            (statement.reads_when_called if called else statement.reads).add(name)
        elif instruction.opname == "STORE_GLOBAL" and called:
            statement.changes_when_called.add(name)
        elif instruction.opname in ("STORE_NAME", "STORE_GLOBAL"):
            bound.add(name)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            is_function = (
                bool(inner.co_flags & inspect.CO_OPTIMIZED) and inner.co_name not in _COMPREHENSIONS
            )
            _note_names(inner, statement, called=called or is_function)
    return bound


def _changed_in_place(node: ast.stmt) -> set[str]:
    names = set()
    for inner in ast.walk(node):
        match inner:
            case (
                ast.Subscript(value=owner, ctx=ast.Store() | ast.Del())
                | ast.Attribute(value=owner, ctx=ast.Store() | ast.Del())
            ):
                pass
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _CHANGING_METHODS:
                pass
            case _:
                continue
        names |= _root(owner)
    return names


def _root(owner: ast.expr) -> set[str]:
    """The `a` of `a.b[c]`, or nothing where that is not a name."""
    while isinstance(owner, ast.Subscript | ast.Attribute):
        owner = owner.value
    return {owner.id} if isinstance(owner, ast.Name) else set()


def _method_calls(node: ast.stmt) -> dict[str, set[str]]:
    calls: dict[str, set[str]] = {}
    for call in ast.walk(node):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            calls.setdefault(call.func.attr, set()).update(_root(call.func.value))
    return calls


def _changing_methods(node: ast.ClassDef) -> set[str]:
    return {
        method.name
        for method in node.body
        if isinstance(method, ast.FunctionDef)
        and not _EXPLORING_METHOD.match(method.name)
        and "self" in _changed_in_place(method)
    }


def _is_setting(node: ast.stmt) -> bool:
    """Whether it alters how libraries behave, without binding a name that the model uses."""
    match node:
        case ast.ImportFrom(module="sklearn.experimental"):
            return True
        case ast.Expr(ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _SETTINGS
    return False
