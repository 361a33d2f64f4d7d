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
from dataclasses import dataclass, field

ENTRY_POINTS = ("build", "search_space")

# Their functions leave their arguments as they are. The first two keep them, as a pipeline's steps.
_PIPELINES = {"sklearn", "imblearn"}
_FAMILIAR = _PIPELINES | {
    *("builtins", "numpy", "pandas", "scipy", "matplotlib", "seaborn", "plotly", "IPython"),
    *("statsmodels", "xgboost", "lightgbm", "catboost", "shap", "optuna", "tqdm", "harness"),
}
_FITS = re.compile(r"(partial_)?fit|predict|transform|score")
_READS = re.compile(rf"{_FITS.pattern}|decision_|get|to_|tolist|count|index")
_SHOWS = re.compile(r"(^|_)(p?print|display|show|plot|summary|describe|evaluate|dump|save)(_|$)")
_CHANGES_OWNER = re.compile(r"set_\w+|seterr|setdefault|pop\w*|append|extend|remove|update")
_CHANGES_ARGUMENT = re.compile(r"setattr|delattr|next|shuffle|put\w*|place|copyto|fill_diagonal")
_GIVES_PARTS = re.compile(r"vars|getattr|zip|enumerate|reversed|items|values|get|get_params")

_Function = ast.FunctionDef | ast.Lambda


@dataclass
class Effects:
    """Of a statement or of a function's body, as names."""

    changed: set[str] = field(default_factory=set)
    returned: set[str] = field(default_factory=set)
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

    def __init__(self) -> None:
        self.imports: dict[str, str] = {}
        """The package of each imported name."""
        self._makers: dict[str, str] = {}
        self._functions: dict[str, _Function] = {}
        self._classes: dict[str, list[ast.FunctionDef]] = {}
        self._bodies: dict[_Function, Effects] = {}
        self._star = ""

    def read(self, statement: ast.stmt) -> Effects:
        self._bodies.clear()
        return self._effects(statement, is_global=True)

    def _effects(self, root: ast.AST, *, is_global: bool = False) -> Effects:
        effects, unused = Effects(), set[ast.expr]()
        for node in _walk(root):
            self._define(node, is_global=is_global)
            match node:
                case ast.Expr(ast.ListComp(elt=value) | value):
                    unused.add(value)
                case ast.Global(names):
                    effects.rebound.update(names)
                case ast.Return(ast.expr() as value) | ast.Lambda(body=value):
                    effects.returned |= self._names(value)
                case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                    effects.changed |= self._names(node.value)
                case ast.AugAssign(target=ast.Name(name)):
                    effects.changed.add(name)
                case ast.Call():
                    effects.changed |= self._changed_by(node, is_unused=node in unused)
                case ast.Name(name, ast.Load()) if (
                    name in self._functions and name not in ENTRY_POINTS
                ):
                    # Called here, or handed to something that calls it.
                    body = self._body(function := self._functions[name])
                    effects.changed |= body.changed - set(_parameters(function))
                    effects.rebound |= body.rebound
            for target, source in _assignments(node):
                parts = self._changeable(source)
                for name in _stored(target):
                    effects.parts[name] |= parts
        effects.changed = effects.reach(effects.changed)
        return effects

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

    def _body(self, function: _Function) -> Effects:
        """Only the names that outlive the call: its parameters, and globals."""
        if function not in self._bodies:
            # An empty answer ends a recursion.
            self._bodies[function] = Effects()
            body = ast.Module(function.body, []) if isinstance(function.body, list) else function
            found = self._effects(body)
            local = _stored(body) - found.rebound - set(_parameters(function))
            returned = found.reach(found.returned)
            self._bodies[function] = Effects(found.changed - local, returned - local, found.rebound)
        return self._bodies[function]

    def _changed_by(self, call: ast.Call, *, is_unused: bool) -> set[str]:
        verb, package = _verb(call), self._package(call.func)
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
        if _CHANGES_ARGUMENT.fullmatch(verb):
            return self._names(*call.args[:1])
        maker = package or self._makers.get(_root(call.func), "")
        is_standard = maker in sys.stdlib_module_names
        is_unknown = bool(maker) and maker not in _FAMILIAR and not is_standard
        looks = _SHOWS.search(verb) or (_READS.match(verb) and not (package and is_unknown))
        if looks and not _CHANGES_OWNER.fullmatch(verb):
            return changed
        # By Python's custom, a call that changes something in place returns nothing of use.
        takes_in_place = package and is_standard and (is_method or package != "builtins")
        if is_unknown or (is_unused and takes_in_place):
            changed |= self._changeable(*_arguments(call))
        if _CHANGES_OWNER.fullmatch(verb) or (is_unused and (is_unknown or not package)):
            changed |= owner
        return changed

    def _own(self, call: ast.Call) -> Iterator[tuple[_Function, dict[str, list[ast.expr]]]]:
        """The notebook's functions that this may call, each with its arguments by parameter."""
        verb = _verb(call)
        functions: list[_Function] = []
        receiver: list[ast.expr] = []
        if isinstance(call.func, ast.Attribute) and not self._package(call.func):
            functions += [m for some in self._classes.values() for m in some if m.name == verb]
            receiver = [] if _root(call.func) in self._classes else [call.func.value]
        elif isinstance(call.func, ast.Name) and verb in self._classes:
            functions += [m for m in self._classes[verb] if m.name == "__init__"]
            receiver = [ast.Constant(None)]
        elif isinstance(call.func, ast.Name) and verb in self._functions:
            functions.append(self._functions[verb])
        for function in functions:
            names = _parameters(function)
            plain = names[: len(function.args.posonlyargs + function.args.args)]
            known = dict(zip(plain, [*receiver, *call.args], strict=False))
            known |= {word.arg: word.value for word in call.keywords if word.arg in names}
            rest = [
                value
                for value in _arguments(call)
                if value not in known.values() or isinstance(value, ast.Starred)
            ]
            yield function, {name: [known[name]] if name in known else rest for name in names}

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
                case ast.Attribute() if is_fitted(value):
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
        verb = _verb(call)
        is_pipeline = self._package(call.func) in _PIPELINES and re.match("[A-Z]|make_", verb)
        if verb in self._classes or is_pipeline:
            return self._names(*call.args, *(word.value for word in call.keywords if word.arg))
        if _GIVES_PARTS.fullmatch(verb) or verb.startswith("set_"):
            is_method = isinstance(call.func, ast.Attribute)
            return self._names(call.func) if is_method else self._names(*call.args)
        return self._outside((self._body(f).returned, given) for f, given in self._own(call))

    def _package(self, function: ast.expr) -> str:
        """Empty for the notebook's own functions, and for the methods of its variables."""
        name = _root(function)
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


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the source, and without what runs only when it is called."""
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.FunctionDef):
        children = node.decorator_list
    elif isinstance(node, ast.ClassDef):
        children = (child for child in children if not isinstance(child, ast.FunctionDef))
    for child in children:
        yield from _walk(child)


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr | None]]:
    match node:
        case ast.Assign(targets, value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target=target, value=value) | ast.NamedExpr(target, value):
            return [(target, value)]
        case ast.For(target, value) | ast.comprehension(target, value):
            return _unpacked(target, value)
    return []


def _unpacked(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, ast.expr | None]]:
    """In `for ax, name in zip(axes, names)`, drawing on ax leaves the names alone."""
    match target, value:
        case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [items, *_]):
            return _unpacked(item, items)
        case ast.Tuple(targets), ast.Call(ast.Name("zip"), values) if len(targets) == len(values):
            return list(zip(targets, values, strict=True))
    return [(target, value)]


def _parameters(function: _Function) -> list[str]:
    all_ = function.args
    every = (*all_.posonlyargs, *all_.args, *all_.kwonlyargs, all_.vararg, all_.kwarg)
    return [parameter.arg for parameter in every if parameter]


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(word.value for word in call.keywords)]


def _verb(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def _root(value: ast.expr) -> str:
    """The `a` of `a.b[c]`, or nothing where that is not a name."""
    while isinstance(value, ast.Subscript | ast.Attribute):
        value = value.value
    return getattr(value, "id", "")


def _stored(root: ast.AST) -> set[str]:
    names = (node for node in ast.walk(root) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def is_fitted(attribute: ast.Attribute) -> bool:
    """Such as `coef_`, which the next fit replaces."""
    return attribute.attr.endswith("_") and not attribute.attr.startswith("_")
