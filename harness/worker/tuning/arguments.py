"""From a trial's parameters to build's keyword arguments, and those in forms that people read."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
lazy from optuna.trial import FixedTrial

from harness.worker.tuning.trial import Plain

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class NamedChoices:
    """A trial that offers Optuna the names of choices, so that a choice can be any object.

    Optuna can store only plain values, and takes two equal estimators for different choices.
    """

    def __init__(self, trial: Any) -> None:
        self._trial = trial

    def __getattr__(self, name: str) -> Any:
        return getattr(self._trial, name)

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        by_name: dict[Plain, Any] = {}
        for place, choice in enumerate(choices, start=1):
            plain = _plain(choice)
            by_name[f"{plain} ({place})" if plain in by_name else plain] = choice
        return by_name[self._trial.suggest_categorical(name, list(by_name))]


def draw_arguments(search_space: Callable[[Any], Any], trial: Any) -> dict[str, Any]:
    arguments = search_space(NamedChoices(trial))
    if not isinstance(arguments, Mapping) or not all(isinstance(key, str) for key in arguments):
        raise TypeError(
            f"search_space returned {_source(arguments)[:80]}, but must return a dict of "
            'keyword arguments for build, such as {"alpha": 1.0}'
        )
    return dict(arguments)


def replay(search_space: Callable[[Any], Any], drawn: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of the trial that `Trial.drawn` describes."""
    return draw_arguments(search_space, FixedTrial(drawn["params"], drawn["number"]))


def readable(value: Any) -> Any:
    """The value as JSON, with source text in place of what JSON cannot hold."""
    if isinstance(value, list | tuple | np.ndarray):
        return [readable(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: readable(item) for key, item in value.items()}
    return _plain(value)


def call_line(arguments: Mapping[str, Any]) -> str:
    """The call of build, as Python."""
    if not all(name.isidentifier() for name in arguments):
        return f"build(**{_source(dict(arguments))})"
    return f"build({', '.join(f'{name}={_source(value)}' for name, value in arguments.items())})"


def _plain(value: Any) -> Plain:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, str):
        return value  # type: ignore[no-any-return]
    return value if isinstance(value, float) and math.isfinite(value) else _source(value)


def _source(value: Any) -> str:
    """Like repr, but on one line, the same on every run, and valid Python where it can be."""
    match value:
        case np.generic() | np.ndarray():
            return _source(value.tolist())
        case float() if not math.isfinite(value):
            return f"float('{value}')"
        case str():
            return repr(value)
        case list():
            return f"[{', '.join(map(_source, value))}]"
        case tuple():
            return f"({', '.join(map(_source, value))}{',' * (len(value) == 1)})"
        case set() if value:
            return f"{{{', '.join(sorted(map(_source, value)))}}}"
        case dict():
            return f"{{{', '.join(f'{_source(k)}: {_source(v)}' for k, v in value.items())}}}"
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    return _ADDRESS.sub("", re.sub(r"\s*\n\s*", " ", repr(value)))
