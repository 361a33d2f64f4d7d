"""Loads a notebook's model: only the statements that `build` and `search_space` depend on run."""

import ast
import builtins
import linecache
import sys
from collections import defaultdict, deque
from pathlib import Path
from types import ModuleType

import cloudpickle

from harness.entries.cells import code_cells
from harness.entries.limits import Unusable
from harness.records import Status
from harness.worker.assignment import Refusal
from harness.worker.notebook_changes import ENTRY_POINTS, Scope
from harness.worker.notebook_statements import Statement, statements_of

MODULE_NAME = "entry_notebook"


def load_notebook(path: Path) -> ModuleType:
    try:
        cells = code_cells(path.read_bytes(), path.name)
    except Unusable as fault:
        raise Refusal(Status.INVALID, f"{path.name} {fault}") from fault
    statements = []
    for cell in cells:
        # Lets a traceback show the cell's lines.
        lines = cell.source.splitlines(keepends=True)
        linecache.cache[cell.name] = (len(cell.source), None, lines, cell.name)
        statements += statements_of(cell)
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    # The workers of n_jobs cannot import a notebook, so its classes must travel whole.
    cloudpickle.register_pickle_by_value(module)
    for position, reason in sorted(needed(statements, path.parent).items()):
        code = statements[position].code
        if isinstance(code, SyntaxError):
            raise code
        try:
            exec(code, vars(module))
        except Exception as error:
            if reason:
                error.add_note(_why_it_ran(reason, error))
            raise
    return module


def _why_it_ran(reason: tuple[str, ...], error: Exception) -> str:
    note = f"This line ran because {reason[0]} {', which '.join(reason[1:])}."
    if isinstance(error, OSError):
        note += " The model cannot depend on data that the notebook reads: it gets data in fit."
    return f"{note} To leave a cell out, put `# harness: skip` in it."


def needed(statements: list[Statement], folder: Path) -> dict[int, tuple[str, ...]]:
    """The position of each statement to run, with the steps that lead from the model to it."""
    binders, changers = _trace(statements, Scope(folder))
    end = len(statements)

    def sources(name: str, before: int) -> list[int]:
        found = []
        for at in reversed(binders.get(name, [])):
            if at < before:
                found.append(at)
                if name in statements[at].replaces:
                    return found
        return found if found or hasattr(builtins, name) else binders.get("*", [])

    # Each holds a statement, the moment when its functions may be called, and what asked for it.
    waiting: deque[tuple[int, int, tuple[str, ...]]] = deque(
        (at, at, ()) for at, statement in enumerate(statements) if statement.always
    )
    for name in ENTRY_POINTS:
        waiting += [(at, end, (name,)) for at in sources(name, end) if name in binders]
    seen: set[tuple[int, int]] = set()
    reasons: dict[int, tuple[str, ...]] = {}
    while waiting:
        at, moment, reason = waiting.popleft()
        if (at, moment) in seen:
            continue
        seen.add((at, moment))
        reasons.setdefault(at, reason)
        statement = statements[at]
        reason = reason or (statement.place,)
        for name in sorted(statement.reads):
            chain = reason if f"uses `{name}`" in reason[-1:] else (*reason, f"uses `{name}`")
            waiting += [(s, when, chain) for s in sources(name, at) for when in (at, moment)]
        for name in sorted(statement.reads_when_called):
            waiting += [(s, moment, (*reason, f"uses `{name}`")) for s in sources(name, moment)]
        for s in changers[at]:
            waiting.append((s, moment, (*reason, f"may be changed by {statements[s].place}")))
    return reasons


def _trace(
    statements: list[Statement], scope: Scope
) -> tuple[dict[str, list[int]], list[list[int]]]:
    """The statements that bind each name, and those that may change what each statement made.

    A later change counts too, since a pipeline holds its lists and steps, not copies of them.
    """
    binders: defaultdict[str, list[int]] = defaultdict(list)
    # An object is known by the statement that made it; all that a package has is one object.
    objects: defaultdict[str, set[int | str]] = defaultdict(set)
    changers: defaultdict[int | str, list[int]] = defaultdict(list)
    made: list[set[int | str]] = []
    for at, statement in enumerate(statements):
        node, effects = statement.node, scope.read(statement.node)
        fresh = statement.binds - statement.reads
        for one in set().union(*(objects[name] for name in effects.changed - fresh)):
            changers[one].append(at)
        for name in (effects.filled - fresh) & binders.keys():
            changers[binders[name][-1]].append(at)
        bound = statement.binds | effects.rebound
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            bound = {"*"}
        made.append({at, *(scope.imports[name] for name in bound if name in scope.imports)})
        is_constant = isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
        held = {
            name: set().union(
                () if is_constant else made[at],
                () if name in statement.replaces else objects[name],
                *(objects[part] for part in effects.reach(effects.parts[name])),
            )
            for name in bound
        }
        objects.update(held)
        for name in bound:
            binders[name].append(at)
    return dict(binders), [sorted({s for one in some for s in changers[one]}) for some in made]
