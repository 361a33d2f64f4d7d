"""A notebook's top-level statements, with the names that each reads and binds."""

import __future__

import ast
import copy
import dis
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType

from harness.entries.cells import Cell
from harness.worker.notebook.syntax import is_fitted

_MARK = re.compile(r"(?im)^#\s*harness:\s*(run|skip)\s*$")
_FOREIGN_CELL = re.compile(r"\s*%%(?!time\b|capture\b|prun\b)")
_MAGIC = re.compile(
    r"[%!?].*|[\w.]+\?+\s*|[\w, ]+=\s*[%!].*|(?:pip3?|conda|mamba|cd|ls|cat|mkdir) .*"
)
_BINDING = re.compile(
    r"(?m)^(?:def|class) +(\w+)|^(\w+) *(?:[-+|:]?=|:|\[)|^(?:lazy )?(?:from \S+ )?import (.+)"
)

_SETTING = re.compile(r"((set|manual|fix)_(\w+_)?)?seeds?|seed_\w+|set_config|exec")
_ENVIRON = "__import__('os').environ"
_SETS_VARIABLE = re.compile(
    r"(?:os\.)?environ((?:\['\w+'\] =|\.setdefault\('\w+',) (?:'[^']*'|str\(\w+\))\)?)"
)
_TABLE_DISPLAY = re.compile(r"(pd|pandas)\.(set_option\('|options\.)display\.")
_RUN_IN_PLACE = ("<genexpr>", "<generic parameters of ")
_READS = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS")


@dataclass
class Statement:
    code: CodeType | SyntaxError
    """The error stands for a whole cell that does not compile, and matters only if it is needed."""
    node: ast.stmt = field(default_factory=ast.Pass)
    place: str = ""
    reads: set[str] = field(default_factory=set)
    reads_when_called: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    replaces: set[str] = field(default_factory=set)
    """The bound names whose earlier values surely no longer matter."""
    always: bool = False


def statements_of(cell: Cell) -> list[Statement]:
    marks = {mark.lower() for mark in _MARK.findall(cell.source)}
    if "skip" in marks or _FOREIGN_CELL.match(cell.source):
        return []
    try:
        statements = [_statement(node, cell.name) for node in _top_level(_parse(cell))]
    except SyntaxError as error:
        bound = " ".join(" ".join(groups) for groups in _BINDING.findall(cell.source))
        names = set(re.findall(r"\w+", bound))
        statements = [Statement(error, binds=names)]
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
            yield from (copy.replace(node, names=[name]) for name in node.names)
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            # True in Jupyter.
            yield from _top_level(ast.Module(node.body, []))
        elif setting := _SETS_VARIABLE.fullmatch(source := ast.unparse(node)):
            # Not through the notebook's `os`, whose other changes may ask for a password.
            yield ast.increment_lineno(ast.parse(_ENVIRON + setting[1]).body[0], node.lineno - 1)
        elif not _TABLE_DISPLAY.match(source):
            yield from _apart_from_fit(node)


def _apart_from_fit(node: ast.stmt) -> list[ast.stmt]:
    """Splits `a = Pipeline(...).fit(X, y)` and `a = a.fit(X, y)`, so that `a` needs no data."""
    match node:
        case ast.Assign(
            [ast.Name(name) as target], ast.Call(ast.Attribute(model, "fit"), [_, _, *_]) as call
        ) if ast.unparse(model).partition("(")[0] in (name, "Pipeline", "make_pipeline"):
            method = ast.Attribute(ast.Name(name, ast.Load()), "fit", ast.Load())
            parts = (
                ast.Assign([target], model),
                ast.Expr(ast.Call(method, call.args, call.keywords)),
            )
            return [ast.fix_missing_locations(ast.copy_location(part, node)) for part in parts]
    return [node]


def _statement(node: ast.stmt, filename: str) -> Statement:
    # Annotations are left unevaluated, so that one cannot pull exploration in.
    code = compile(ast.Module([node], []), filename, "exec", __future__.annotations.compiler_flag)
    place = f"{filename.rpartition(', ')[2]}, line {node.lineno}"
    statement = Statement(code, node, place, always=_is_setting(node))
    statement.binds = _note_names(code, statement, called=False)
    if isinstance(node, ast.Assign | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
        statement.replaces = set(statement.binds)
    _note_fits(node, statement)
    return statement


def _note_fits(node: ast.stmt, statement: Statement) -> None:
    """A fit matters only to what reads its result, as `a.best_params_` and `a.predict` do."""
    fits, results = set(), set()
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute) and isinstance(inner.value, ast.Name):
            if inner.attr.startswith("fit"):
                fits.add(inner.value.id)
            elif is_fitted(inner) or inner.attr in ("transform", "predict", "predict_proba"):
                results.add(inner.value.id)
    statement.binds |= {f"{name}.fit" for name in fits & statement.reads}
    for names in (statement.reads, statement.reads_when_called):
        names |= {f"{name}.fit" for name in (results - fits) & names}


def _note_names(code: CodeType, statement: Statement, *, called: bool) -> set[str]:
    """Returns the names that `code` binds. Bytecode knows which are global; the tree does not."""
    bound: set[str] = set()
    for instruction in dis.get_instructions(code):
        name = instruction.argval
        if instruction.opname in _READS and name not in bound:
            (statement.reads_when_called if called else statement.reads).add(name)
        elif instruction.opname in ("STORE_NAME", "STORE_GLOBAL"):
            bound.add(name)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            is_function = bool(inner.co_flags & inspect.CO_OPTIMIZED)
            is_later = is_function and not inner.co_name.startswith(_RUN_IN_PLACE)
            _note_names(inner, statement, called=called or is_later)
    return bound


def _is_setting(node: ast.stmt) -> bool:
    """Whether it can alter the model without naming any part of it."""
    if ast.unparse(node).startswith(_ENVIRON):
        return True
    match node:
        case ast.ImportFrom(module="sklearn.experimental"):
            return True
        # A dataclass looks up the ClassVar or InitVar of an annotation.
        case ast.ImportFrom(module="typing" | "dataclasses") | ast.Import([ast.alias("typing")]):
            return True
        case ast.Expr(ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return bool(_SETTING.fullmatch(name))
        case ast.Assign([ast.Subscript(ast.Call(ast.Name("globals")))]):
            return True
        case ast.If(body=body):
            return all(map(_is_setting, body))
    return False
