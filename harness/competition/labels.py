"""Which values of the target are positive, which negative, and which say nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from harness.competition.data_rules import DataRules, Label
from harness.errors import InputError, did_you_mean
from harness.phrases import quoted, quoted_list
from harness.tables.text import MISSING

UNLABELLED = -1

_OBVIOUS = (("1", "0"), ("true", "false"), ("yes", "no"))
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?")
_WHERE = "under [data] in competition.toml"


def label_key(label: Label) -> str:
    """The same for Yes and YES, and for 1, 1.0 and "1"."""
    key = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    if _NUMBER.fullmatch(key) and len(key) < 30 and not re.match(r"0\d", key):
        return repr(float(key.replace(",", ".")) + 0.0).removesuffix(".0")
    return key


@dataclass(frozen=True)
class Classes:
    positive: frozenset[str]
    negative: frozenset[str] | None
    """None stands for all the rest."""
    unlabelled: frozenset[str]
    positive_name: str
    negative_name: str

    def encode(
        self, labels: pd.Series[Any], name: str, rows: Sequence[int] | NDArray[np.int64] = ()
    ) -> NDArray[np.int64]:
        """1, 0 or UNLABELLED for each row. `name` and `rows` place a fault in its file."""
        places, spellings = pd.factorize(labels)
        codes = [self._code(label_key(spelling)) for spelling in spellings]
        if None in codes:
            stranger = codes.index(None)
            where = np.flatnonzero(places == stranger)
            row = f", row {rows[int(where[0])]}" if len(rows) else ""
            more = f" (and in {len(where) - 1:,} more rows)" if len(where) > 1 else ""
            label = quoted(spellings[stranger])
            raise InputError(
                f"{name}{row}, column {quoted(labels.name)}: the label {label}{more} is neither "
                f"the positive class {quoted(self.positive_name)} nor the negative class "
                f"{quoted(self.negative_name)} of the training rows.\n"
                f"Correct it, or list it in positive, negative or unlabelled {_WHERE} "
                f'(init: --positive, --negative, --unlabelled); negative = "rest" takes all others.'
            )
        return np.array([*codes, UNLABELLED], np.int64)[places]

    def _code(self, key: str) -> int | None:
        if key in self.positive:
            return 1
        if key in self.unlabelled:
            return UNLABELLED
        return 0 if self.negative is None or key in self.negative else None


def resolve_classes(labels: pd.Series[Any], rules: DataRules, name: str) -> Classes:
    """From the rules and the training labels alone."""
    rest = rules.negative == "rest"
    positive = _by_key(rules.positive)
    negative = {} if rest else _by_key(rules.negative)
    unlabelled = _by_key(rules.unlabelled)
    _refuse_overlap(positive=positive, negative=negative, unlabelled=unlabelled)
    silent = {*unlabelled, *map(label_key, ("", "?", *MISSING, *rules.missing))}
    silent -= {*positive, *negative}
    seen: dict[str, str] = {}
    for spelling in labels.value_counts().index:
        if (key := label_key(spelling)) not in silent:
            seen.setdefault(key, str(spelling))
    place = f"{name}, column {quoted(labels.name)}"
    if len(seen) < 2:
        found = f"only one class, {quoted_list(seen.values())}" if seen else "no labels"
        raise InputError(
            f"{place} has {found}; a model needs training rows of both classes.\n"
            f"Check the table, and target and unlabelled {_WHERE}."
        )
    _require_seen("positive", positive, seen, place, each=rest)
    _require_seen("negative", negative, seen, place, each=False)
    positive = positive or _infer_positive(seen, negative, place)
    others = {key: spelling for key, spelling in seen.items() if key not in positive}
    if not others:
        raise InputError(
            f"{place} has only one class, since all its labels are listed as positive.\n"
            f"Shorten positive {_WHERE}."
        )
    if not negative and not rest and len(others) > 1:
        raise InputError(
            f"{place} has {len(seen):,} different labels: {quoted_list(seen.values(), 8)}.\n"
            f'Correct any slips, or set negative = "rest" (or a list) and perhaps unlabelled '
            f"{_WHERE} (init: --negative, --unlabelled)."
        )
    negative = negative or others
    return Classes(
        frozenset(positive),
        None if rest else frozenset(negative),
        frozenset(silent),
        _name(positive, seen),
        "rest" if rest and len(others) > 1 else _name(negative, seen),
    )


def one_spelling(labels: pd.Series[Any]) -> ExtensionArray:
    """Each label in the commonest spelling of its class."""
    usual: dict[str, str] = {}
    for spelling in labels.value_counts().index:
        usual.setdefault(label_key(spelling), spelling)
    places, spellings = pd.factorize(labels)
    return pd.array([*(usual[label_key(each)] for each in spellings), ""], "str").take(places)


def _by_key(stated: Label | Sequence[Label] | None) -> dict[str, str]:
    if stated is None:
        return {}
    labels = [stated] if isinstance(stated, str | int | float) else stated
    return {label_key(label): str(label) for label in labels}


def _name(keys: Iterable[str], seen: dict[str, str]) -> str:
    return " or ".join(seen[key] for key in keys if key in seen)


def _refuse_overlap(**settings: dict[str, str]) -> None:
    owners: dict[str, str] = {}
    for setting, labels in settings.items():
        for key, label in labels.items():
            if owners.setdefault(key, setting) != setting:
                raise InputError(
                    f"The label {quoted(label)} is in both {owners[key]} and {setting} {_WHERE}.\n"
                    "Keep it in one."
                )


def _require_seen(
    setting: str, stated: dict[str, str], seen: dict[str, str], place: str, *, each: bool
) -> None:
    """A list may name another table's spellings, unless a slip in it would pass as "rest"."""
    absent = [label for key, label in stated.items() if key not in seen]
    if absent and (each or len(absent) == len(stated)):
        raise InputError(
            f"{place} never has the {setting} label {quoted(absent[0])}. It has "
            f"{quoted_list(seen.values(), 8)}."
            f"{did_you_mean(absent[0], list(seen.values())[:1000])}\n"
            f"Set {setting} {_WHERE} (init: --{setting})."
        )


def _infer_positive(seen: dict[str, str], negative: dict[str, str], place: str) -> dict[str, str]:
    others = {key: spelling for key, spelling in seen.items() if key not in negative}
    if negative and len(others) <= 1:
        if others:
            return others
        raise InputError(
            f"{place} has only one class, since all its labels are listed as negative.\n"
            f"Shorten negative {_WHERE}."
        )
    for yes, no in _OBVIOUS:
        if {yes, no} <= set(seen) and not negative:
            return {yes: seen[yes]}
    more = ', and negative = "rest"' if len(seen) > 2 else ""
    raise InputError(
        f"{place} has the labels {quoted_list(seen.values(), 8)}. Which is the positive class, "
        f"whose probability the models predict?\n"
        f'Set positive = "..."{more} {_WHERE} (init: --positive{", --negative" * bool(more)}).'
    )
