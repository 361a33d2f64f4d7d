"""What a piece of a notebook's syntax tree says by itself."""

import ast
from collections.abc import Iterable, Iterator, Sequence

Function = ast.FunctionDef | ast.Lambda


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """In the order of the source, and without what runs only when it is called."""
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.FunctionDef):
        children = node.decorator_list
    elif isinstance(node, ast.ClassDef):
        children = (child for child in children if not isinstance(child, ast.FunctionDef))
    for child in children:
        yield from walk(child)


def assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr | None]]:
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


def body(function: Function) -> ast.AST:
    return ast.Module(function.body, []) if isinstance(function.body, list) else function


def parameters(function: Function) -> list[str]:
    all_ = function.args
    every = (*all_.posonlyargs, *all_.args, *all_.kwonlyargs, all_.vararg, all_.kwarg)
    return [parameter.arg for parameter in every if parameter]


def arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(word.value for word in call.keywords)]


def given(
    function: Function, call: ast.Call, receiver: Sequence[ast.expr] = ()
) -> dict[str, list[ast.expr]]:
    """The arguments that each parameter may get."""
    names = parameters(function)
    plain = names[: len(function.args.posonlyargs + function.args.args)]
    known = dict(zip(plain, [*receiver, *call.args], strict=False))
    known |= {word.arg: word.value for word in call.keywords if word.arg in names}
    rest = [
        value
        for value in arguments(call)
        if value not in known.values() or isinstance(value, ast.Starred)
    ]
    return {name: [known[name]] if name in known else rest for name in names}


def verb(call: ast.Call) -> str:
    return getattr(call.func, "attr", "") or getattr(call.func, "id", "")


def root(value: ast.expr) -> str:
    """The `a` of `a.b[c]`, or nothing where that is not a name."""
    while isinstance(value, ast.Subscript | ast.Attribute):
        value = value.value
    return getattr(value, "id", "")


def stored(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def is_fitted(attribute: ast.Attribute) -> bool:
    """Such as `coef_`, which the next fit replaces."""
    return attribute.attr.endswith("_") and not attribute.attr.startswith("_")


def is_text(value: ast.expr) -> bool:
    match value:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
    return False
