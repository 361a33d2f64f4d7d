"""Folds of the training rows: stratified, grouped or in time order."""

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError
from harness.records import Split

type Rows = NDArray[np.int64]
type Fold = tuple[Rows, Rows]
"""Positions of the rows to fit on, then of the rows held out."""

_CLASSES = ("negative", "positive")
_HANDFULS_PER_FOLD = 20


def make_folds(split: Split, count: int, seed: int) -> list[Fold]:
    """`count` folds, each with both classes on both sides."""
    labels = np.asarray(split.y_train, dtype=np.int64)
    groups = np.arange(len(labels))
    if split.groups is not None:
        groups = np.unique(split.groups, return_inverse=True)[1]
    _require_enough(labels, groups, count, "rows" if split.groups is None else "groups")
    if split.times is None:
        place = _deal(labels, groups, count, seed)
        folds = [(np.flatnonzero(place != k), np.flatnonzero(place == k)) for k in range(count)]
    else:
        folds = _in_time_order(split.times, groups, count)
    _require_both_classes(labels, folds, "group" if split.times is None else "time")
    return folds


def describe_folds(split: Split, count: int) -> str:
    """Such as "5 stratified folds"."""
    kinds = [
        kind
        for kind, column in (("time-ordered", split.times), ("grouped", split.groups))
        if column is not None
    ]
    return f"{count} {', '.join(kinds) or 'stratified'} folds"


def _deal(labels: Rows, groups: Rows, count: int, seed: int) -> Rows:
    """Each row's fold. Large groups go first, each to the fold that most lacks its classes."""
    positives = np.bincount(groups, weights=labels)
    sizes = np.bincount(groups)
    shares = np.column_stack([sizes - positives, positives]) / np.bincount(labels)
    shuffled = np.empty(len(sizes), dtype=np.int64)
    shuffled[np.random.default_rng(seed).permutation(len(sizes))] = np.arange(len(sizes))
    kind = (positives - sizes * (sizes.max() + 1))[shuffled]
    by_kind = kind.argsort(kind="stable")
    kinds = np.split(shuffled[by_kind], np.flatnonzero(np.diff(kind[by_kind])) + 1)
    held = np.zeros((count, 2))
    place = np.empty(len(sizes), dtype=np.int64)
    for alike in kinds:
        # Groups with equal class counts go by the handful, or a million rows would take seconds.
        for handful in np.array_split(alike, min(len(alike), _HANDFULS_PER_FOLD * count)):
            share = shares[handful[0]]
            fold = np.lexsort((held.sum(axis=1), (held @ share).round(15)))[0]
            place[handful] = fold
            held[fold] += share * len(handful)
    return place[groups]


def _in_time_order(times: Rows, groups: Rows, count: int) -> list[Fold]:
    """Cuts time into count + 1 periods, and predicts each but the first from those before it."""
    _, moment, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) <= count:
        raise InputError(
            f"The column named by time under [tuning] has {len(sizes)} different values in the "
            f"training rows, but {count} time-ordered folds need {count + 1}.\n"
            "Lower folds, or name a finer column, in competition.toml."
        )
    rows_before = np.cumsum(sizes) - sizes
    starts = [0]
    for left in range(count, 0, -1):
        done = rows_before[starts[-1]]
        even = int(np.abs(rows_before - done - (len(times) - done) / (left + 1)).argmin())
        starts.append(min(max(even, starts[-1] + 1), len(sizes) - left))
    period = np.searchsorted(starts, moment, side="right") - 1
    folds = []
    for k in range(1, count + 1):
        held_out = np.flatnonzero(period == k)
        folds.append((np.flatnonzero((period < k) & ~np.isin(groups, groups[held_out])), held_out))
    return folds


def _require_enough(labels: Rows, groups: Rows, count: int, unit: str) -> None:
    for label, name in enumerate(_CLASSES):
        found = np.count_nonzero(np.bincount(groups[labels == label]))
        if found < count:
            raise InputError(
                f"The training table has the {name} class in {found} of its {unit}, but {count} "
                f"folds need it in at least {count}.\n"
                f"Lower folds under [tuning] in competition.toml (2 is the least), or add {unit}."
            )


def _require_both_classes(labels: Rows, folds: list[Fold], setting: str) -> None:
    for number, fold in enumerate(folds, start=1):
        for side, rows in zip(("to fit on", "to hold out"), fold, strict=True):
            for name, found in zip(_CLASSES, np.bincount(labels[rows], minlength=2), strict=True):
                if not found:
                    raise InputError(
                        f"Fold {number} of {len(folds)} has no {name} row {side}, but a fold "
                        f"needs both classes.\nLower folds, or remove {setting}, under [tuning] "
                        "in competition.toml."
                    )
