"""What a notebook has imported and defined so far, and so whose code a call runs."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from harness.worker.notebook import syntax
from harness.worker.notebook.syntax import Function

ENTRY_POINTS = ("build", "search_space")

# Their functions leave their arguments as they are. The first two keep them, as a pipeline's steps.
PIPELINES = {"sklearn", "imblearn"}
FAMILIAR = PIPELINES | {
    *("builtins", "numpy", "pandas", "scipy", "matplotlib", "seaborn", "plotly", "IPython"),
    *("statsmodels", "xgboost", "lightgbm", "catboost", "shap", "optuna", "tqdm", "harness"),
}


class Scope:
    def __init__(self) -> None:
        self.imports: dict[str, str] = {}
        """The package of each imported name."""
        self.makers: dict[str, str] = {}
        """The package whose call gave each variable its value, or nothing."""
        self.functions: dict[str, Function] = {}
        self.classes: dict[str, list[ast.FunctionDef]] = {}
        self._paths: dict[str, str] = {}
        self._star = ""

    def define(self, node: ast.AST, *, is_global: bool) -> None:
        match node:
            case ast.Import(names):
                for one in names:
                    package = one.name.partition(".")[0]
                    self.imports[one.asname or package] = package
                    self._paths[one.asname or package] = one.name if one.asname else package
            case ast.ImportFrom(module, names):
                package = (module or "").partition(".")[0]
                self.imports |= {one.asname or one.name: package for one in names}
                self._paths |= {one.asname or one.name: f"{module}.{one.name}" for one in names}
                if names[0].name == "*" and package not in FAMILIAR:
                    self._star = package
            case ast.FunctionDef(name) if is_global:
                self.functions[name] = node
            case ast.ClassDef(name):
                self.classes[name] = [m for m in node.body if isinstance(m, ast.FunctionDef)]
            case ast.Assign([ast.Name(name)], value) if is_global:
                self.functions.pop(name, None)
                if isinstance(value, ast.Lambda):
                    self.functions[name] = value
                maker = self.package(value.func) if isinstance(value, ast.Call) else ""
                self.makers[name] = maker

    def package(self, function: ast.expr) -> str:
        """Empty for the notebook's own functions, and for the methods of its variables."""
        name = syntax.root(function)
        if name in self.functions or name in self.classes or name in self.makers:
            return ""
        if name in self.imports:
            return self.imports[name]
        if hasattr(builtins, name):
            return "builtins"
        return self._star if isinstance(function, ast.Name) else ""

    def full_name(self, function: ast.expr) -> str:
        """`numpy.random.choice`, however it was imported."""
        if isinstance(function, ast.Attribute):
            return f"{self.full_name(function.value)}.{function.attr}"
        name = function.id if isinstance(function, ast.Name) else "?"
        return self._paths.get(name, name) if self.package(function) else name

    def callees(self, call: ast.Call) -> Iterator[tuple[Function, dict[str, list[ast.expr]]]]:
        """The notebook's functions that this may call, each with its arguments by parameter."""
        verb = syntax.verb(call)
        functions: list[Function] = []
        receiver: list[ast.expr] = []
        if isinstance(call.func, ast.Attribute) and not self.package(call.func):
            functions += [m for some in self.classes.values() for m in some if m.name == verb]
            receiver = [] if syntax.root(call.func) in self.classes else [call.func.value]
        elif isinstance(call.func, ast.Name) and verb in self.classes:
            functions += [m for m in self.classes[verb] if m.name == "__init__"]
            receiver = [ast.Constant(None)]
        elif isinstance(call.func, ast.Name) and verb in self.functions:
            functions.append(self.functions[verb])
        for function in functions:
            yield function, syntax.given(function, call, receiver)

    def is_constructor(self, call: ast.Call) -> bool:
        """Of a library's object that may keep its arguments."""
        package, verb = self.package(call.func), syntax.verb(call)
        if package in PIPELINES:
            return bool(re.match("[A-Z]|make_", verb))
        return is_unknown(package) and verb[:1].isupper()


def is_unknown(package: str) -> bool:
    return bool(package) and package not in FAMILIAR and package not in sys.stdlib_module_names
