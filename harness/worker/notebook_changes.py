"""Which objects a notebook's statements may change in place. In doubt, a call is a change.

A statement wrongly taken for a change runs, or fails and is named. One wrongly passed over would
have another model scored in silence.
"""

import ast
import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.worker import notebook_syntax as syntax
from harness.worker.notebook_steps import Steps
from harness.worker.notebook_syntax import Function

ENTRY_POINTS = ("build", "search_space")

# Their functions leave their arguments as they are. The first two keep them, as a pipeline's steps.
_PIPELINES = {"sklearn", "imblearn"}
_FAMILIAR = _PIPELINES | {
    *("builtins", "numpy", "pandas", "scipy", "matplotlib", "seaborn", "plotly", "IPython"),
    *("statsmodels", "xgboost", "lightgbm", "catboost", "shap", "optuna", "tqdm", "harness"),
}
_FITS = re.compile(r"(partial_)?fit|predict|transform|score")
_READS = re.compile(rf"{_FITS.pattern}|decision_|inverse_|get|to_|tolist|count|index")
_SHOWS = re.compile(
    r"(^|_)(p?print|display|show|plot|summary|describe|evaluate|tabulate|dump|save|info|debug)(_|$)"
    r"|^log_(param|metric|model)"
)
_CHANGES_OWNER = re.compile(r"set_\w+|seterr|setdefault|pop\w*|append|extend|remove|update")
_CHANGES_ARGUMENT = re.compile(r"setattr|delattr|next|shuffle|put\w*|place|copyto|fill_diagonal")
_GIVES_PARTS = re.compile(r"vars|getattr|zip|enumerate|reversed|items|values|get|get_params")
_FILLS = {"append", "extend", "insert", "update", "sort", "set_params"}

_Holders = dict[str, set[str]]
"""The names of new lists, dicts and pipelines, each with the names of what it holds."""


@dataclass
class Effects:
    """Of a statement or of a function's body, as names."""

    changed: set[str] = field(default_factory=set)
    filled: set[str] = field(default_factory=set)
    """After `a = [b]`, `a.append(c)` changes a and leaves b as it is."""
    returned: set[str] = field(default_factory=set)
    returns_holder: bool = True
    rebound: set[str] = field(default_factory=set)
    """With `global`."""
    parts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """After `a = b.c` or `for a in [b]`, a change to a is a change to b."""

    def reach(self, names: Iterable[str]) -> set[str]:
        found = set(names)
        while more := set().union(*(self.parts.get(name, ()) for name in found)) - found:
            found |= more
        return found


class Scope:
    """What the notebook has imported and defined so far. Give `read` each statement in order."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._helpers: dict[str, Scope] = {}
        self._holders: _Holders = {}
        self._steps = Steps()
        self.imports: dict[str, str] = {}
        """The package of each imported name."""
        self._makers: dict[str, str] = {}
        self._functions: dict[str, Function] = {}
        self._classes: dict[str, list[ast.FunctionDef]] = {}
        self._bodies: dict[Function, Effects] = {}
        self._star = ""

    def read(self, statement: ast.stmt) -> Effects:
        self._bodies.clear()
        self._steps.note(statement)
        return self._effects(statement, is_global=True)

    def _effects(self, root: ast.AST, *, is_global: bool = False) -> Effects:
        effects, unused = Effects(), set[ast.expr]()
        holders = self._holders if is_global else {}
        for node in syntax.walk(root):
            self._define(node, is_global=is_global)
            match node:
                case ast.Expr(ast.ListComp(elt=value) | value):
                    unused.add(value)
                case ast.Global(names):
                    effects.rebound.update(names)
                case ast.Return(ast.expr() as value) | ast.Lambda(body=value) if (
                    node is root or isinstance(node, ast.Return)
                ):
                    effects.returned |= self._names(value)
                    effects.returns_holder &= self._is_holder(value, holders)
                case ast.Subscript(ast.Name(name), ctx=ast.Store()) if name in holders:
                    effects.filled.add(name)
                case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                    effects.changed |= self._names(node.value)
                case ast.AugAssign(ast.Name(name), value=value) if not syntax.is_text(value):
                    effects.changed.add(name)
                case ast.Call(ast.Attribute(owner, verb)) if verb in _FILLS and self._is_holder(
                    owner, holders
                ):
                    effects.filled.add(syntax.root(owner))
                    if verb == "set_params":
                        effects.changed |= self._steps.addressed(self._held(owner, holders))
                case ast.Call():
                    effects.changed |= self._changed_by(node, is_unused=node in unused)
                case ast.Name(name, ast.Load()) if (
                    name in self._functions and name not in ENTRY_POINTS
                ):
                    # Called here, or handed to something that calls it.
                    body = self._body(function := self._functions[name])
                    effects.changed |= body.changed - set(syntax.parameters(function))
                    effects.rebound |= body.rebound
            for target, source in syntax.assignments(node):
                parts = self._changeable(source)
                for name in syntax.stored(target):
                    effects.parts[name] |= parts
                    holders.pop(name, None)
            match node:
                case ast.Assign([ast.Name(name)], value) if self._is_holder(value, {}):
                    holders[name] = self._held(value, holders)
        effects.changed = effects.reach(effects.changed)
        return effects

    def _is_holder(self, value: ast.expr, holders: _Holders) -> bool:
        match value:
            case ast.Name(name):
                return name in holders
            case ast.Call(ast.Name(name)) if name in self._functions:
                return self._body(self._functions[name]).returns_holder
            case ast.Call():
                return self._is_constructor(value) and self._package(value.func) in _PIPELINES
        return isinstance(value, ast.List | ast.Dict)

    def _held(self, value: ast.expr, holders: _Holders) -> set[str]:
        names = self._names(value)
        inside = set().union(*((self._holders | holders).get(name, ()) for name in names))
        return (names | inside) - {syntax.root(value)}

    def _define(self, node: ast.AST, *, is_global: bool) -> None:
        match node:
            case ast.Import(names):
                for one in names:
                    package = one.name.partition(".")[0]
                    self.imports[one.asname or package] = package
            case ast.ImportFrom(module, names):
                package = (module or "").partition(".")[0]
                self.imports |= {one.asname or one.name: package for one in names}
                if names[0].name == "*" and package not in _FAMILIAR:
                    self._star = package
            case ast.FunctionDef(name) if is_global:
                self._functions[name] = node
            case ast.ClassDef(name):
                self._classes[name] = [m for m in node.body if isinstance(m, ast.FunctionDef)]
            case ast.Assign([ast.Name(name)], value) if is_global:
                self._functions.pop(name, None)
                if isinstance(value, ast.Lambda):
                    self._functions[name] = value
                maker = self._package(value.func) if isinstance(value, ast.Call) else ""
                self._makers[name] = maker

    def _body(self, function: Function) -> Effects:
        """Only the names that outlive the call: its parameters, and globals."""
        if function not in self._bodies:
            # An empty answer ends a recursion.
            self._bodies[function] = Effects()
            body = ast.Module(function.body, []) if isinstance(function.body, list) else function
            found = self._effects(body)
            local = syntax.stored(body) - found.rebound - set(syntax.parameters(function))
            returned = found.reach(found.returned)
            self._bodies[function] = Effects(
                changed=(found.changed - local) | (found.filled & found.rebound),
                returned=returned - local,
                returns_holder=found.returns_holder,
                rebound=found.rebound,
            )
        return self._bodies[function]

    def _changed_by(self, call: ast.Call, *, is_unused: bool) -> set[str]:
        verb, package = syntax.verb(call), self._package(call.func)
        is_method = isinstance(call.func, ast.Attribute)
        if own := list(self._own(call)):
            if verb in ENTRY_POINTS or (is_method and _FITS.match(verb)):
                return set()
            changed = self._outside((self._body(f).changed, given) for f, given in own)
            if not (is_method and _CHANGES_OWNER.fullmatch(verb)):
                return changed
        else:
            changed = self._names(*(word.value for word in call.keywords if word.arg == "out"))
        owner = self._names(call.func)
        helper = self._helper(package)
        if function := helper._functions.get(verb):
            body, given = helper._body(function), syntax.given(function, call)
            # A plot's theme is no part of a model, but scikit-learn's settings are.
            touched = {helper.imports.get(name) for name in body.changed - given.keys()}
            has_state = body.rebound or touched - (_FAMILIAR - _PIPELINES)
            changed = self._outside([(body.changed & given.keys(), given)])
            return changed | owner if has_state else changed
        # np.append gives a new array.
        if package == "numpy" and verb == "append":
            return changed
        if _CHANGES_ARGUMENT.fullmatch(verb):
            return self._names(*call.args[:1])
        maker = package or self._makers.get(syntax.root(call.func), "")
        is_standard, is_unknown = maker in sys.stdlib_module_names, _is_unknown(maker)
        looks = _SHOWS.search(verb) or (_READS.match(verb) and not (package and is_unknown))
        if looks and not _CHANGES_OWNER.fullmatch(verb):
            return changed
        if self._is_constructor(call) and not is_unused:
            return changed
        # By Python's custom, a call that changes something in place returns nothing of use.
        takes_in_place = package and is_standard and (is_method or package != "builtins")
        if is_unknown or (is_unused and takes_in_place):
            changed |= self._changeable(*syntax.arguments(call))
        if _CHANGES_OWNER.fullmatch(verb) or (is_unused and (is_unknown or not package)):
            changed |= owner
        return changed

    def _helper(self, package: str) -> "Scope":
        """What the team's own module of this name defines, if there is one."""
        if package not in self._helpers:
            helper = self._helpers[package] = Scope(self._folder)
            helper._helpers = self._helpers
            with suppress(OSError, SyntaxError, ValueError):
                for statement in ast.parse((self._folder / f"{package}.py").read_bytes()).body:
                    helper.read(statement)
        return self._helpers[package]

    def _own(self, call: ast.Call) -> Iterator[tuple[Function, dict[str, list[ast.expr]]]]:
        """The notebook's functions that this may call, each with its arguments by parameter."""
        verb = syntax.verb(call)
        functions: list[Function] = []
        receiver: list[ast.expr] = []
        if isinstance(call.func, ast.Attribute) and not self._package(call.func):
            functions += [m for some in self._classes.values() for m in some if m.name == verb]
            receiver = [] if syntax.root(call.func) in self._classes else [call.func.value]
        elif isinstance(call.func, ast.Name) and verb in self._classes:
            functions += [m for m in self._classes[verb] if m.name == "__init__"]
            receiver = [ast.Constant(None)]
        elif isinstance(call.func, ast.Name) and verb in self._functions:
            functions.append(self._functions[verb])
        for function in functions:
            yield function, syntax.given(function, call, receiver)

    def _outside(self, calls: Iterable[tuple[set[str], dict[str, list[ast.expr]]]]) -> set[str]:
        """Names inside called functions, as their caller knows them."""
        found = set()
        for names, given in calls:
            for name in names:
                found |= self._names(*given[name]) if name in given else {name}
        return found

    def _names(self, *values: ast.expr | None) -> set[str]:
        """The names whose objects these values are, hold or are part of. A copy has none."""
        found = set()
        for value in values:
            match value:
                case ast.Name(name):
                    found.add(name)
                case ast.Attribute() if syntax.is_fitted(value):
                    pass
                case ast.Attribute(owner) | ast.Subscript(owner) | ast.Starred(owner):
                    found |= self._names(owner)
                case ast.List(parts) | ast.Tuple(parts) | ast.Dict(values=parts):
                    found |= self._names(*parts)
                case ast.IfExp(_, either, other):
                    found |= self._names(either, other)
                case ast.Call():
                    found |= self._in_result(value)
        return found

    def _in_result(self, call: ast.Call) -> set[str]:
        verb = syntax.verb(call)
        if verb in self._classes or self._is_constructor(call):
            return self._names(*call.args, *(word.value for word in call.keywords if word.arg))
        if _GIVES_PARTS.fullmatch(verb) or verb.startswith("set_"):
            is_method = isinstance(call.func, ast.Attribute)
            return self._names(call.func) if is_method else self._names(*call.args)
        return self._outside((self._body(f).returned, given) for f, given in self._own(call))

    def _is_constructor(self, call: ast.Call) -> bool:
        """Of a library's object that may keep its arguments."""
        package, verb = self._package(call.func), syntax.verb(call)
        if package in _PIPELINES:
            return bool(re.match("[A-Z]|make_", verb))
        return _is_unknown(package) and verb[:1].isupper()

    def _package(self, function: ast.expr) -> str:
        """Empty for the notebook's own functions, and for the methods of its variables."""
        name = syntax.root(function)
        if name in self._functions or name in self._classes or name in self._makers:
            return ""
        if name in self.imports:
            return self.imports[name]
        if hasattr(builtins, name):
            return "builtins"
        return self._star if isinstance(function, ast.Name) else ""

    def _changeable(self, *values: ast.expr | None) -> set[str]:
        """Holding `np.nan` or a function gives no way to change it."""
        names = self._names(*values) - self._functions.keys()
        return {name for name in names if self.imports.get(name) not in _FAMILIAR}


def _is_unknown(package: str) -> bool:
    return bool(package) and package not in _FAMILIAR and package not in sys.stdlib_module_names
