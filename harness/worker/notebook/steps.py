"""Which steps `set_params` can reach through a pipeline: those that some `step__key` names.

So trying out settings of a second pipeline leaves alone the preparation that it shares with the
model.
"""

import ast
import re
from collections import defaultdict

from harness.worker.notebook import syntax


class Steps:
    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._labels: defaultdict[str, set[str]] = defaultdict(set)
        self._functions: set[str] = set()
        self._handed_on: set[str] = set()
        """To the notebook's own functions, which may give them any label."""

    def note(self, statement: ast.stmt) -> None:
        self._keys.update(re.findall(r"([^\W_][\w -]*?)__", _words(statement)))
        for node in ast.walk(statement):
            match node:
                case ast.Tuple([ast.Constant(str(label)), step, *_]):
                    self._labels[syntax.root(step)].add(label)
                case ast.Assign([ast.Name(name)], ast.Call() as call):
                    # As make_pipeline labels it.
                    self._labels[name].add(re.sub("make_|_", "", syntax.verb(call).lower()))
                case ast.FunctionDef(name):
                    self._functions.add(name)
                case ast.Call(ast.Name(name)) if name in self._functions:
                    self._handed_on.update(map(syntax.root, syntax.arguments(node)))

    def addressed(self, names: set[str]) -> set[str]:
        return {n for n in names if n in self._handed_on or self._labels[n] & self._keys}


def _words(statement: ast.stmt) -> str:
    nodes = ast.walk(statement)
    words = (n.arg if isinstance(n, ast.keyword) else getattr(n, "value", "") for n in nodes)
    return "\n".join(word for word in words if isinstance(word, str))
