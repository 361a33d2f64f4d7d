"""Follows a notebook's statements, into the functions that they call, to find their `Effects`."""

import ast
from contextlib import suppress
from pathlib import Path

from harness.worker.notebook import syntax
from harness.worker.notebook.aliases import Aliases, Holders
from harness.worker.notebook.calls import changed_by
from harness.worker.notebook.effects import Effects
from harness.worker.notebook.scope import ENTRY_POINTS, Scope
from harness.worker.notebook.steps import Steps
from harness.worker.notebook.syntax import Function

_FILLS = {"append", "extend", "insert", "update", "sort", "set_params"}


class Changes:
    """Give `read` each statement in order."""

    def __init__(self, folder: Path) -> None:
        self.scope = Scope()
        self._aliases = Aliases(self.scope, self._body)
        self._folder = folder
        self._helpers: dict[str, Changes] = {}
        self._holders: Holders = {}
        self._steps = Steps()
        self._bodies: dict[Function, Effects] = {}

    def read(self, statement: ast.stmt) -> Effects:
        self._bodies.clear()
        self._steps.note(statement)
        return self._effects(statement, is_global=True)

    def helper(self, package: str) -> Changes:
        """What the team's own module of this name defines, if there is one."""
        if package not in self._helpers:
            helper = self._helpers[package] = Changes(self._folder)
            helper._helpers = self._helpers
            with suppress(OSError, SyntaxError, ValueError):
                for statement in ast.parse((self._folder / f"{package}.py").read_bytes()).body:
                    helper.read(statement)
        return self._helpers[package]

    def _effects(self, root: ast.AST, *, is_global: bool = False) -> Effects:
        effects, unused = Effects(), set[ast.expr]()
        holders = self._holders if is_global else {}
        for node in syntax.walk(root):
            self.scope.define(node, is_global=is_global)
            match node:
                case ast.Expr(ast.ListComp(elt=value) | value):
                    unused.add(value)
                case ast.Return(ast.expr() as value) | ast.Lambda(body=value) if (
                    node is root or isinstance(node, ast.Return)
                ):
                    effects.returned |= self._aliases.names(value)
                    effects.returns_holder &= self._aliases.is_holder(value, holders)
            self._note_change(node, effects, holders, is_unused=node in unused)
            self._note_assignment(node, effects, holders)
        effects.changed = effects.reach(effects.changed)
        return effects

    def _note_change(
        self, node: ast.AST, effects: Effects, holders: Holders, *, is_unused: bool
    ) -> None:
        match node:
            case ast.Global(names):
                effects.rebound.update(names)
            case ast.Subscript(ast.Name(name), ctx=ast.Store()) if name in holders:
                effects.filled.add(name)
            case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                effects.changed |= self._aliases.names(node.value)
            case ast.AugAssign(ast.Name(name), value=value) if not syntax.is_text(value):
                effects.changed.add(name)
            case ast.Call(ast.Attribute(owner, verb)) if verb in _FILLS and self._aliases.is_holder(
                owner, holders
            ):
                effects.filled.add(syntax.root(owner))
                if verb == "set_params":
                    held = self._aliases.held(owner, self._holders | holders)
                    effects.changed |= self._steps.addressed(held)
            case ast.Call():
                helper = self.helper(self.scope.package(node.func))._aliases
                effects.changed |= changed_by(node, self._aliases, helper, is_unused=is_unused)
            case ast.Name(name, ast.Load()) if (
                name in self.scope.functions and name not in ENTRY_POINTS
            ):
                # Called here, or handed to something that calls it.
                body = self._body(function := self.scope.functions[name])
                effects.changed |= body.changed - set(syntax.parameters(function))
                effects.rebound |= body.rebound

    def _note_assignment(self, node: ast.AST, effects: Effects, holders: Holders) -> None:
        for target, source in syntax.assignments(node):
            parts = self._aliases.changeable(source)
            for name in syntax.stored(target):
                effects.parts[name] |= parts
                holders.pop(name, None)
        match node:
            case ast.Assign([ast.Name(name)], value) if self._aliases.is_holder(value, {}):
                holders[name] = self._aliases.held(value, self._holders | holders)

    def _body(self, function: Function) -> Effects:
        """Only the names that outlive the call: its parameters, and globals."""
        if function not in self._bodies:
            # An empty answer ends a recursion.
            self._bodies[function] = Effects()
            body = syntax.body(function)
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
