"""Deal one table's rows into parts, taking the rows that scikit-learn's train_test_split takes."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError

Rows = NDArray[np.intp]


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


def split_rows(
    strata: NDArray[np.int64], shares: Shares, seed: int, *, stratify: bool
) -> dict[str, Rows]:
    """Positions by the part's name. Test is drawn first, then validation from the rest."""
    by = strata if stratify else None
    rest, test = _draw(np.arange(len(strata)), float(shares.test), seed, by, "--split")
    if not shares.validation:
        return {"train": rest, "test": test}
    share = float(shares.validation / (1 - shares.test))
    train, validation = _draw(rest, share, seed, by, "--split")
    return {"train": train, "validation": validation, "test": test}


def draw_usage(
    labels: NDArray[np.int64], private: float, seed: int, *, stratify: bool
) -> NDArray[np.object_]:
    """Public or Private for each labelled row, and Ignored where the label is -1."""
    by = labels if stratify else None
    public_rows, private_rows = _draw(np.flatnonzero(labels >= 0), private, seed, by, "--private")
    usage = np.full(len(labels), "Ignored", dtype=object)
    usage[public_rows], usage[private_rows] = "Public", "Private"
    return usage


def _draw(
    rows: Rows, share: float, seed: int, strata: NDArray[np.int64] | None, option: str
) -> tuple[Rows, Rows]:
    from sklearn.model_selection import train_test_split

    by = None if strata is None else strata[rows]
    try:
        kept, drawn = train_test_split(rows, test_size=share, random_state=seed, stratify=by)
    except ValueError:
        found, step = f"{len(rows):,} labelled rows", "Use more rows, or more even shares."
        if by is not None:
            found += f", {np.bincount(by, minlength=2).min():,} of them in the rarer class"
            step = "Use more rows, more even shares, or --no-stratify."
        raise InputError(f"{option} has too few rows to divide: {found}.\n{step}") from None
    return kept, drawn
