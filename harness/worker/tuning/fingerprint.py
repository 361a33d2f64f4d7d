"""A digest of all that decides what a pipeline's step will do.

Pickle names a function or class and leaves it at that. A team's own may close over a searched
parameter or read one from a global, so those are taken by value, with whatever they refer to.
"""

import contextlib
import hashlib
import os
import pickle
import random
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    LazyImportType,
    MappingProxyType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, TypeAliasType, TypeVar

import numpy as np
import sklearn

_BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__dataclass_fields__"}


class TeamCode:
    """The modules that an entry has loaded from its own folder."""

    def __init__(self, main: ModuleType, folder: Path) -> None:
        self._prefix = f"{folder}{os.sep}"
        self._modules = {main.__name__: main}
        self._seen: set[str] = set()

    def modules(self) -> dict[str, ModuleType]:
        if len(sys.modules) != len(self._seen):
            for name in sorted(sys.modules.keys() - self._seen):
                file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                if str(file).startswith(self._prefix):
                    self._modules[name] = sys.modules[name]
            self._seen = set(sys.modules)
        return self._modules

    def state(self) -> tuple[Any, ...]:
        """What team code can change that outlasts a fit."""
        return self.modules(), self.settings()

    def settings(self) -> tuple[Any, ...]:
        return sklearn.get_config(), dict(os.environ)


def random_state() -> tuple[Any, Any]:
    return np.random.get_state(), random.getstate()


def set_random_state(state: tuple[Any, Any]) -> None:
    np.random.set_state(state[0])
    random.setstate(state[1])


class Fingerprint(pickle.Pickler):
    """`digest` is None for what cannot be pickled, and then proves nothing."""

    def __init__(self, value: Any, team: TeamCode, *, ignoring: Any = None) -> None:
        sha = hashlib.sha256()
        super().__init__(SimpleNamespace(write=sha.update), protocol=4)
        self._modules = team.modules()
        self._ignoring = ignoring
        self.stateful: dict[int, Any] = {}
        """The estimators and random generators that the value can reach, by identity."""
        self.digest: bytes | None = None
        with contextlib.suppress(Exception):
            self.dump(value)
            self.digest = sha.digest()

    def reducer_override(self, value: Any) -> Any:
        if value is self._ignoring:
            return str, ()
        if (parts := self._parts(value)) is not None:
            # As state, the parts may lead back to the value itself.
            return str, (type(value).__name__,), parts
        if not isinstance(value, type) and (
            hasattr(type(value), "fit")
            or isinstance(value, np.random.RandomState | np.random.Generator | random.Random)
        ):
            self.stateful[id(value)] = value
        return NotImplemented

    def _parts(self, value: Any) -> tuple[Any, ...] | None:
        match value:
            case ModuleType():
                own = value.__name__ in self._modules
                return value.__name__, _variables(vars(value)) if own else None
            case FunctionType() if self._is_own(value):
                return self._function_parts(value)
            case type() if self._is_own(value):
                members = {k: v for k, v in vars(value).items() if k not in _BOOKKEEPING}
                return value.__qualname__, value.__bases__, members
            case LazyImportType():
                # It may yet fetch anything from the team's modules.
                return repr(value), self._modules
            case TypeVar() | TypeAliasType():
                return (value.__name__,)
            case CodeType():
                return value.co_code, value.co_consts, value.co_names, value.co_varnames
            case staticmethod() | classmethod():
                return (value.__func__,)
            case property():
                return value.fget, value.fset
            case cached_property():
                return (value.func,)
            case MappingProxyType():
                return (dict(value),)
        if callable(value) and getattr(value, "__module__", None) in self._modules:
            wrapped = getattr(value, "__wrapped__", None)
            return None if wrapped is None else (type(value), wrapped)
        return None

    def _is_own(self, value: FunctionType | type) -> bool:
        return value.__module__ in self._modules or "<" in value.__qualname__

    def _function_parts(self, function: FunctionType) -> tuple[Any, ...]:
        names = sorted(set(_names(function.__code__)))
        scope: Mapping[str, Any] = {**self._modules, **function.__globals__}
        reaches_anything = {"globals", "eval", "exec", "modules", "import_module"} & set(names)
        return (
            function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
            [cell.cell_contents for cell in function.__closure__ or ()],
            vars(function),
            self._modules if reaches_anything else [scope[n] for n in names if n in scope],
        )


def _variables(namespace: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if not name.startswith("__")}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
