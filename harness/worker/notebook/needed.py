"""Which of a notebook's statements the model depends on, and through what."""

import ast
import builtins
from collections import defaultdict, deque
from pathlib import Path

from harness.worker.notebook.changes import Changes
from harness.worker.notebook.draws import Draws
from harness.worker.notebook.scope import ENTRY_POINTS
from harness.worker.notebook.statements import Statement

DRAWS_AFTER = "draws random numbers after"


def needed(statements: list[Statement], folder: Path) -> dict[int, tuple[str, ...]]:
    """The position of each statement to run, with the steps that lead from the model to it."""
    binders, changers, drawers = _trace(statements, Changes(folder))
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
        for s in drawers[at]:
            waiting.append((s, moment, (*reason, f"{DRAWS_AFTER} {statements[s].place}")))
    return reasons


def _trace(
    statements: list[Statement], changes: Changes
) -> tuple[dict[str, list[int]], list[list[int]], list[list[int]]]:
    """The statements that bind each name; that may change what each one made; that draw before it.

    A later change counts too, since a pipeline holds its lists and steps, not copies of them.
    """
    binders: defaultdict[str, list[int]] = defaultdict(list)
    # An object is known by the statement that made it; all that a package has is one object.
    objects: defaultdict[str, set[int | str]] = defaultdict(set)
    changers: defaultdict[int | str, list[int]] = defaultdict(list)
    made: list[set[int | str]] = []
    imports, draws, drawers = changes.scope.imports, Draws(changes), []
    for at, statement in enumerate(statements):
        node, effects = statement.node, changes.read(statement.node)
        drawers.append(sorted(draws.read(node)))
        fresh = statement.binds - statement.reads
        for one in set().union(*(objects[name] for name in effects.changed - fresh)):
            changers[one].append(at)
        for name in (effects.filled - fresh) & binders.keys():
            changers[binders[name][-1]].append(at)
        bound = statement.binds | effects.rebound
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            bound = {"*"}
        made.append({at, *(imports[name] for name in bound if name in imports)})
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
    changed_by = [sorted({s for one in some for s in changers[one]}) for some in made]
    return dict(binders), changed_by, drawers
