"""Draw the rows of each part: in a way that no team can repeat, or as scikit-learn does."""

import hashlib
import math
import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.model_selection import train_test_split

from harness.competition.digests import digest, keyed, shuffled_order
from harness.errors import InputError

Rows = NDArray[np.intp]
Groups = NDArray[np.int64] | None
"""A number for each row, from 0. Rows with the same number stay together."""

_MOST_TRIES = 200
# Many groups come out even by themselves, so they need few tries.
_GROUPS_TRIED = 1_000_000


@dataclass(frozen=True)
class Shares:
    train: Fraction
    validation: Fraction
    test: Fraction


def parse_shares(typed: str) -> Shares:
    parts = [part.strip().removesuffix("%") for part in typed.split("/")]
    readable = all(re.fullmatch(r"\d{0,3}\.?\d{1,9}", part) for part in parts)
    if not readable or len(parts) not in (2, 3) or not all(map(Fraction, parts)):
        raise InputError(
            f'--split is "{typed}"; expected two or three shares above 0.\n'
            "Write 75/25 for train and test, or 60/20/20 for train, validation and test."
        )
    shares = [Fraction(part) for part in parts]
    total = sum(shares)
    if total not in (1, 100):
        raise InputError(f"--split {typed} adds up to {float(total):g}; expected 100, or 1.")
    validation = shares[1] if len(shares) == 3 else Fraction(0)
    return Shares(shares[0] / total, validation / total, shares[-1] / total)


@dataclass(frozen=True)
class Draw:
    """With a seed, the rows are train_test_split's.

    That takes known places within each class, say the 2nd and 7th positive row. A team that can
    put its rows back in the table's order sees where those gaps fall, and so reads test labels.
    """

    seed: int | bytes
    """A number that the instructor chose, or else a `secret_seed`."""
    stratify: bool

    def split(
        self, strata: NDArray[np.int64], shares: Shares, groups: Groups = None
    ) -> dict[str, Rows]:
        """Positions by the part's name. Test is drawn first, then validation from the rest."""
        rest, test = self._part("test", np.arange(len(strata)), float(shares.test), strata, groups)
        if not shares.validation:
            return {"train": rest, "test": test}
        share = float(shares.validation / (1 - shares.test))
        train, validation = self._part("validation", rest, share, strata, groups)
        return {"train": train, "validation": validation, "test": test}

    def usage(self, labels: NDArray[np.int64], share: float, groups: Groups) -> NDArray[np.object_]:
        """Public or Private for each labelled row, and Ignored where the label is -1."""
        scored = np.flatnonzero(labels >= 0)
        public, private = self._part("private", scored, share, labels, groups)
        usage = np.full(len(labels), "Ignored", dtype=object)
        usage[public], usage[private] = "Public", "Private"
        return usage

    def _part(
        self, name: str, rows: Rows, share: float, strata: NDArray[np.int64], groups: Groups
    ) -> tuple[Rows, Rows]:
        """The rows that stay, and those that are drawn."""
        by = strata[rows] if self.stratify else None
        option = "--private" if name == "private" else "--split"
        _require_enough(len(rows), share, by, option)
        if groups is not None:
            key = keyed(digest(self.seed), name)
            return _afresh(rows, _whole_groups(groups[rows], share, by, key, option), key)
        if isinstance(self.seed, bytes):
            return _secret_part(rows, share, by, keyed(self.seed, name))
        kept, drawn = train_test_split(rows, test_size=share, random_state=self.seed, stratify=by)
        return kept, drawn


def secret_seed(content: bytes) -> bytes:
    """From a digest that covers the test labels: the one thing that no kit holds.

    The hash is slow on purpose, since a guess at all those labels can be checked against the kit.
    """
    return hashlib.scrypt(content, salt=b"draw", n=2**14, r=8, p=1)


def _secret_part(
    rows: Rows, share: float, by: NDArray[np.int64] | None, key: bytes
) -> tuple[Rows, Rows]:
    line, count = shuffled_order(key, len(rows)), math.ceil(share * len(rows))
    if by is not None:
        line = line[np.argsort(by[line] == 1, kind="stable")]
    # Evenly spaced along the line, so that each class gives its share.
    drawn = np.zeros(len(rows), bool)
    drawn[line[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]] = True
    return _afresh(rows, drawn, key)


def _whole_groups(
    groups: NDArray[np.int64], share: float, by: NDArray[np.int64] | None, key: bytes, option: str
) -> NDArray[np.bool_]:
    """Of many random draws, the one in which each class is nearest to its share.

    To sort the groups by their positives, as rows are by class, would let a team read a test
    group's positives off its neighbours in train.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    classes = [groups] if by is None else [groups[by == label] for label in np.unique(by)]
    count = int(groups.max()) + 1
    weights = np.stack([np.bincount(own, minlength=count) / len(own) for own in classes], axis=1)
    best, least = None, math.inf
    for attempt in range(min(_MOST_TRIES, math.ceil(_GROUPS_TRIED / count))):
        line = shuffled_order(keyed(key, f"try {attempt}"), count)
        taken = weights[line].cumsum(axis=0)
        misses = np.abs(taken - share).max(axis=1)
        # Both sides need every class.
        misses[((taken == 0) | (taken == taken[-1])).any(axis=1)] = math.inf
        if misses[last := misses.argmin()] < least:
            best, least = line[: last + 1], misses[last]
    if best is None:
        fewest = min(np.count_nonzero(weights, axis=0))
        raise InputError(
            f"{option} has too few groups to divide: each side needs both classes, and one class "
            f"is in only {fewest:,} of the {count:,} at hand.\n"
            "Give --group a column with more values, or leave it out."
        )
    return np.isin(groups, best)


def _afresh(rows: Rows, drawn: NDArray[np.bool_], key: bytes) -> tuple[Rows, Rows]:
    """In the order of the draw, the classes would take turns."""
    order = shuffled_order(keyed(key, "afresh"), len(rows))
    return rows[order[~drawn[order]]], rows[order[drawn[order]]]


def _require_enough(rows: int, share: float, by: NDArray[np.int64] | None, option: str) -> None:
    drawn = math.ceil(share * rows)
    classes = [] if by is None else [count for count in np.bincount(by) if count]
    if min(drawn, rows - drawn) >= max(len(classes), 1) and min(classes, default=2) >= 2:
        return
    found, step = f"{rows:,} labelled rows", "Use more rows, or more even shares."
    if classes:
        found += f", {min(classes):,} of them in the rarer class"
        step = "Use more rows, more even shares, or --no-stratify."
    raise InputError(f"{option} has too few rows to divide: {found}.\n{step}")
