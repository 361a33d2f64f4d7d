"""What a seeded generator gives a statement depends on all that was drawn since the seed.

Without a seed the team's own runs differ from each other, so there is nothing to repeat.
"""

import ast
import re

from harness.worker.notebook import syntax
from harness.worker.notebook.changes import Changes
from harness.worker.notebook.syntax import Function

_NUMPY = "numpy.random"
_MAKES_GENERATOR = re.compile(r"default_rng|Generator|RandomState|Random")
# These fall back on NumPy's global generator.
_SAMPLES = re.compile(r"(re)?sample|shuffle|rvs|train_test_split")
_FITS = re.compile(r"(partial_)?fit\w*|cross_val\w+")


class Draws:
    """Give `read` each statement in order, after `changes` has read it."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._since_seed: dict[str, set[int]] = {}
        """By generator, which is a module or a variable: the statements that set or moved it."""
        self._lent: set[str] = set()
        """As the `random_state` of an estimator, which draws only when it is fitted."""
        self._at = -1
        self._earlier: set[int] = set()

    def read(self, statement: ast.stmt) -> set[int]:
        """The positions of the statements that decide which numbers this one draws."""
        self._at += 1
        self._earlier = set()
        self._follow(statement, self._changes, set(), ())
        return self._earlier - {self._at}

    def _follow(
        self, root: ast.AST, module: Changes, hidden: set[str], stack: tuple[Function, ...]
    ) -> None:
        """`hidden` are the names that do not mean the notebook's variables here."""
        settled: set[ast.expr] = set()
        for node in syntax.walk(root):
            match node:
                case ast.Assign([ast.Name(name) as target], ast.Call() as call) if (
                    _MAKES_GENERATOR.fullmatch(syntax.verb(call))
                    and syntax.arguments(call)
                    and name not in hidden
                ):
                    self._since_seed[name] = {self._at}
                    settled.add(target)
                case ast.Name(name, context) if name not in hidden and node not in settled:
                    if isinstance(context, ast.Store):
                        self._since_seed.pop(name, None)
                    elif name not in module.scope.imports:
                        self._draw(name)
                case ast.Call():
                    if (state := _random_state(node)) and syntax.verb(node)[:1].isupper():
                        self._lent.add(syntax.root(state))
                        settled.add(state)
                    self._call(node, module, stack)

    def _call(self, call: ast.Call, module: Changes, stack: tuple[Function, ...]) -> None:
        owner, _, verb = module.scope.full_name(call.func).rpartition(".")
        home = module.helper(owner) if owner in module.scope.imports.values() else module
        function = home.scope.functions.get(verb) if home is not module or not owner else None
        if function:
            if function not in stack:
                body = syntax.body(function)
                hidden = syntax.stored(body) | set(syntax.parameters(function))
                self._follow(body, home, hidden, (*stack, function))
        elif verb == "seed" and syntax.arguments(call):
            self._since_seed[owner] = {self._at}
        elif owner in (_NUMPY, "random"):
            if not _MAKES_GENERATOR.fullmatch(verb):
                self._draw(owner)
        elif _SAMPLES.fullmatch(verb):
            if owner not in self._since_seed and not _random_state(call):
                self._draw(_NUMPY)
        elif _FITS.fullmatch(verb):
            # In doubt a fit moves the generator, but its own chance is no part of a model's design.
            for generator in {_NUMPY, *self._lent} & self._since_seed.keys():
                self._since_seed[generator].add(self._at)

    def _draw(self, generator: str) -> None:
        if statements := self._since_seed.get(generator):
            self._earlier |= statements
            statements.add(self._at)


def _random_state(call: ast.Call) -> ast.expr | None:
    return next((word.value for word in call.keywords if word.arg == "random_state"), None)
