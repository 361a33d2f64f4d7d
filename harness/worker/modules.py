"""Import a team's files as a fresh Python in their folder would."""

import importlib.machinery
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_IMPORT = re.compile(r"(?:from|import(?:_module)?)[ ('\"]+([\w., ]+)")
_displaced: dict[str, ModuleType] = {}


def prefer_helpers(model: Path) -> None:
    """A helper called statistics.py must not lose to a module that the template has loaded."""
    sys.path.insert(0, folder := str(model.parent))
    names = {helper.name for helper in pkgutil.iter_modules([folder])} - {model.stem}
    # A fresh Python would not look in the folder for these.
    names -= {"harness", "__main__", *sys.builtin_module_names}
    if not (names := names & sys.modules.keys()):
        return
    # A stray inspect.py, which the team never imports, need not break the libraries.
    sources = [*model.parent.rglob("*.py"), model]
    code = "\n".join(path.read_text("latin-1") for path in sources if path.is_file())
    names &= set(re.findall(r"\w+", " ".join(_IMPORT.findall(code))))
    for name in names:
        if not importlib.machinery.FrozenImporter.find_spec(name):
            for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                _displaced[loaded] = sys.modules.pop(loaded)


@contextmanager
def helpers_aside() -> Iterator[None]:
    """Python imports ast and tokenize to word an error, and must not get a team's instead."""
    helpers = {name: sys.modules[name] for name in _displaced if name in sys.modules}
    sys.modules.update(_displaced)
    try:
        yield
    finally:
        for name in _displaced:
            sys.modules.pop(name, None)
        sys.modules.update(helpers)


def import_model(path: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(
        "model",
        path,
        loader=importlib.machinery.SourceFileLoader("model", str(path)),  # type: ignore[arg-type]
        # As a package, so that `from .features import lag` works too.
        submodule_search_locations=[str(path.parent)],
    )
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    # Pickling and dataclasses look a class's module up by name.
    sys.modules["model"] = module
    specification.loader.exec_module(module)
    return module
