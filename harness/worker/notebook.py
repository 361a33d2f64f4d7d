"""Loads a notebook's model: only the statements that `build` and `search_space` depend on run."""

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
    for position, reason in sorted(needed(statements).items()):
        code = statements[position].code
        if isinstance(code, SyntaxError):
            raise code
        try:
            exec(code, vars(module))
        except Exception as error:
            if reason:
                chain = ", which uses ".join(f"`{name}`" for name in reason[1:])
                error.add_note(
                    f"This line ran because {reason[0]} uses {chain}. The model cannot depend on "
                    "data that the notebook reads: it gets its data in fit(X, y)."
                    if chain and isinstance(error, OSError)
                    else f"This line ran because the model uses `{reason[-1]}`. "
                    "To leave a cell out, put `# harness: skip` in it."
                )
            raise
    return module


def needed(statements: list[Statement]) -> dict[int, tuple[str, ...]]:
    """The position of each statement to run, with the names that lead from the model to it."""
    changers = _changers(statements)
    star_imports = [at for at, statement in enumerate(statements) if statement.imports_everything]
    end = len(statements)

    def sources(name: str, before: int) -> list[int]:
        found = []
        for at in reversed(changers.get(name, [])):
            if at < before:
                found.append(at)
                if name in statements[at].replaces:
                    return found
        return found if found or hasattr(builtins, name) else star_imports

    # Each holds a statement, the moment when its functions may be called, and what asked for it.
    waiting: deque[tuple[int, int, tuple[str, ...]]] = deque(
        (at, at, ()) for at, statement in enumerate(statements) if statement.always
    )
    for name in ("build", "search_space"):
        waiting += [(at, end, (name,)) for at in sources(name, end) if name in changers]
    seen: set[tuple[int, int]] = set()
    reasons: dict[int, tuple[str, ...]] = {}
    while waiting:
        at, moment, reason = waiting.popleft()
        if (at, moment) in seen:
            continue
        seen.add((at, moment))
        reasons.setdefault(at, reason)
        for name in sorted(statements[at].reads):
            chain = reason if name in reason else (*reason, name)
            waiting += [(s, when, chain) for s in sources(name, at) for when in (at, moment)]
        for name in sorted(statements[at].reads_when_called):
            waiting += [(s, moment, (*reason, name)) for s in sources(name, moment)]
    return reasons


def _changers(statements: list[Statement]) -> dict[str, list[int]]:
    """For each name, the statements that change it, themselves or through a function they call."""
    changers = defaultdict(list)
    effects: dict[str, set[str]] = {}
    definitions: dict[str, Statement] = {}
    # Names of one object share one set.
    twins: dict[str, set[str]] = {}
    changing_methods: set[str] = set()
    for at, statement in enumerate(statements):
        in_place = statement.changes - statement.replaces
        changing_methods |= statement.changing_methods
        for method in changing_methods & statement.method_calls.keys():
            in_place |= statement.method_calls[method]
        for function, passed in statement.calls.items():
            in_place |= effects.get(function, set())
            if function in definitions and definitions[function].changes_arguments:
                in_place |= passed
        for name in statement.changes.union(*(twins.get(name, {name}) for name in in_place)):
            changers[name].append(at)
        for name in statement.replaces:
            definitions[name] = statement
            inherited = (effects.get(used, ()) for used in statement.reads_when_called)
            effects[name] = statement.changes_when_called.union(*inherited)
            twins.pop(name, set()).discard(name)
            if statement.same_as:
                twins[name] = twins.setdefault(statement.same_as, {statement.same_as})
                twins[name].add(name)
    return dict(changers)
