"""Which named objects an expression stands for, so that a change to it is a change to them."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from harness.worker.notebook import syntax
from harness.worker.notebook.effects import Effects
from harness.worker.notebook.scope import FAMILIAR, PIPELINES, Scope
from harness.worker.notebook.syntax import Function

_GIVES_PARTS = re.compile(r"vars|getattr|zip|enumerate|reversed|items|values|get|get_params")

Holders = dict[str, set[str]]
"""The names of new lists, dicts and pipelines, each with the names of what it holds."""


@dataclass(frozen=True)
class Aliases:
    scope: Scope
    body: Callable[[Function], Effects]

    def names(self, *values: ast.expr | None) -> set[str]:
        """The names whose objects these values are, hold or are part of. A copy has none."""
        found = set()
        for value in values:
            match value:
                case ast.Name(name):
                    found.add(name)
                case ast.Attribute() if syntax.is_fitted(value):
                    pass
                case ast.Attribute(owner) | ast.Subscript(owner) | ast.Starred(owner):
                    found |= self.names(owner)
                case ast.List(parts) | ast.Tuple(parts) | ast.Dict(values=parts):
                    found |= self.names(*parts)
                case ast.IfExp(_, either, other):
                    found |= self.names(either, other)
                case ast.Call():
                    found |= self._in_result(value)
        return found

    def _in_result(self, call: ast.Call) -> set[str]:
        verb = syntax.verb(call)
        if verb in self.scope.classes or self.scope.is_constructor(call):
            return self.names(*call.args, *(word.value for word in call.keywords if word.arg))
        if _GIVES_PARTS.fullmatch(verb) or verb.startswith("set_"):
            is_method = isinstance(call.func, ast.Attribute)
            return self.names(call.func) if is_method else self.names(*call.args)
        return self.outside((self.body(f).returned, given) for f, given in self.scope.callees(call))

    def outside(self, calls: Iterable[tuple[set[str], dict[str, list[ast.expr]]]]) -> set[str]:
        """Names inside called functions, as their caller knows them."""
        found = set()
        for names, given in calls:
            for name in names:
                found |= self.names(*given[name]) if name in given else {name}
        return found

    def changeable(self, *values: ast.expr | None) -> set[str]:
        """Holding `np.nan` or a function gives no way to change it."""
        names = self.names(*values) - self.scope.functions.keys()
        return {name for name in names if self.scope.imports.get(name) not in FAMILIAR}

    def is_holder(self, value: ast.expr, holders: Holders) -> bool:
        match value:
            case ast.Name(name):
                return name in holders
            case ast.Call(ast.Name(name)) if name in self.scope.functions:
                return self.body(self.scope.functions[name]).returns_holder
            case ast.Call():
                return (
                    self.scope.is_constructor(value) and self.scope.package(value.func) in PIPELINES
                )
        return isinstance(value, ast.List | ast.Dict)

    def held(self, value: ast.expr, holders: Holders) -> set[str]:
        names = self.names(value)
        inside = set().union(*(holders.get(name, ()) for name in names))
        return (names | inside) - {syntax.root(value)}
