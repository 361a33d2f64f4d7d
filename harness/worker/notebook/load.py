"""Loads a notebook's model: only the statements that `build` and `search_space` depend on run."""

import linecache
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

from harness.entries.cells import code_cells
from harness.entries.limits import Unusable
from harness.records import Status
from harness.worker.assignment import Refusal
from harness.worker.notebook.needed import DRAWS_AFTER, needed
from harness.worker.notebook.statements import statements_of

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
    if any(step.startswith(DRAWS_AFTER) for step in reason):
        note += " Set the seed again just before the model's own draw."
    return f"{note} To leave a cell out, put `# harness: skip` in it."
