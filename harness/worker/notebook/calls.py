"""Which objects one call may change in place. In doubt, a call is a change.

A statement wrongly taken for a change runs, or fails and is named. One wrongly passed over would
have another model scored in silence.
"""

import ast
import re
import sys

from harness.worker.notebook import syntax
from harness.worker.notebook.aliases import Aliases
from harness.worker.notebook.scope import ENTRY_POINTS, FAMILIAR, PIPELINES, is_unknown

_FITS = re.compile(r"(partial_)?fit|predict|transform|score")
_READS = re.compile(rf"{_FITS.pattern}|decision_|inverse_|get|to_|tolist|count|index")
_SHOWS = re.compile(
    r"(^|_)(p?print|display|show|plot|summary|describe|evaluate|tabulate|dump|save|info|debug)(_|$)"
    r"|^log_(param|metric|model)"
)
_CHANGES_OWNER = re.compile(r"set_\w+|seterr|setdefault|pop\w*|append|extend|remove|update")
_CHANGES_ARGUMENT = re.compile(r"setattr|delattr|next|shuffle|put\w*|place|copyto|fill_diagonal")


def changed_by(call: ast.Call, caller: Aliases, helper: Aliases, *, is_unused: bool) -> set[str]:
    """`helper` is the team's own module that the call names, and is empty if there is none."""
    verb, is_method = syntax.verb(call), isinstance(call.func, ast.Attribute)
    if own := list(caller.scope.callees(call)):
        if verb in ENTRY_POINTS or (is_method and _FITS.match(verb)):
            return set()
        changed = caller.outside((caller.body(f).changed, given) for f, given in own)
        if not (is_method and _CHANGES_OWNER.fullmatch(verb)):
            return changed
    else:
        changed = caller.names(*(word.value for word in call.keywords if word.arg == "out"))
    if verb in helper.scope.functions:
        return _by_helper(call, caller, helper)
    if _CHANGES_ARGUMENT.fullmatch(verb):
        return caller.names(*call.args[:1])
    return changed | _by_custom(call, caller, is_unused=is_unused)


def _by_helper(call: ast.Call, caller: Aliases, helper: Aliases) -> set[str]:
    function = helper.scope.functions[syntax.verb(call)]
    body, given = helper.body(function), syntax.given(function, call)
    # A plot's theme is no part of a model, but scikit-learn's settings are.
    touched = {helper.scope.imports.get(name) for name in body.changed - given.keys()}
    has_state = body.rebound or touched - (FAMILIAR - PIPELINES)
    changed = caller.outside([(body.changed & given.keys(), given)])
    return changed | caller.names(call.func) if has_state else changed


def _by_custom(call: ast.Call, caller: Aliases, *, is_unused: bool) -> set[str]:
    """Code that we cannot read is judged by its name and its package."""
    verb, package = syntax.verb(call), caller.scope.package(call.func)
    maker = package or caller.scope.makers.get(syntax.root(call.func), "")
    is_strange, changes_owner = is_unknown(maker), _CHANGES_OWNER.fullmatch(verb)
    looks = _SHOWS.search(verb) or (_READS.match(verb) and not is_unknown(package))
    makes = caller.scope.is_constructor(call) and not is_unused
    # np.append gives a new array.
    if (looks and not changes_owner) or makes or (package, verb) == ("numpy", "append"):
        return set()
    # By Python's custom, a call that changes something in place returns nothing of use.
    is_builtin = package == "builtins" and not isinstance(call.func, ast.Attribute)
    takes_in_place = package in sys.stdlib_module_names and not is_builtin
    changed = set()
    if is_strange or (is_unused and takes_in_place):
        changed |= caller.changeable(*syntax.arguments(call))
    if changes_owner or (is_unused and (is_strange or not package)):
        changed |= caller.names(call.func)
    return changed
