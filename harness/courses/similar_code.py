"""Pairs of entries that share most of their own code: runs of tokens that few other teams have.

copydetect fingerprints and matches the runs. Its own tokens are not used, since they make every
library call the same name, and so every pipeline the same code.
"""

import keyword
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, groupby

import numpy as np
from copydetect import utils as copydetect  # type: ignore[import-untyped]
from numpy.typing import NDArray

from harness.courses.code_tokens import Token, entry_tokens
from harness.records import Entry

type Places = NDArray[np.int64]

RUN = 10
"""How many tokens in a row make a match."""

LEAST_SHARE = 0.7
LEAST_RARITY = 5

# The significant digits of numbers that people choose without a search.
_ROUND = {"12", "15", "16", "25", "31", "32", "42", "64", "75", "95", "99", "123", "128", "256"}

# What the first chapter of any tutorial has. Sharing only these is fitting the obvious model.
_USUAL = frozenset(
    """
    Pipeline make_pipeline ColumnTransformer make_column_transformer make_column_selector
    StandardScaler MinMaxScaler OneHotEncoder OrdinalEncoder SimpleImputer get_dummies
    LogisticRegression RandomForestClassifier HistGradientBoostingClassifier
    GradientBoostingClassifier DecisionTreeClassifier KNeighborsClassifier
    Preprocessor DateFeatures Logit DropCollinear ForwardSelect
    suggest_float suggest_int suggest_categorical fit predict_proba transform fit_transform
    select_dtypes columns number fillna drop copy values to_numpy astype mean median len list
    function glm binomial predict c True False None TRUE FALSE
    """.split()  # noqa: SIM905
    + list(keyword.kwlist)
)


@dataclass(frozen=True)
class Passage:
    place: str
    first_line: int
    lines: list[str]


@dataclass(frozen=True, slots=True)
class CodeMatch:
    teams: tuple[str, str]
    shares: tuple[float, float]
    """How much of each team's own code the other has too."""


class CodeComparison:
    """The class is one long document, so that each team is compared with all others at once."""

    def __init__(self, entries: Sequence[Entry], handed_out: Sequence[Entry]) -> None:
        self._entries = entries
        self._tokens: dict[int, list[Token]] = {}
        self._numbers = {entry.team: number for number, entry in enumerate(entries)}
        texts, starters = list(map(_texts, entries)), list(map(_texts, handed_out))
        self._edges = np.cumsum([0, *map(len, texts)])
        runs = list(map(_runs, texts))
        common = _joined([*_common(runs), *map(_runs, starters)])
        hashes = _joined(runs)
        starts = _joined(
            at + np.arange(len(some)) for at, some in zip(self._edges[:-1], runs, strict=True)
        )
        is_common = np.isin(hashes, common)
        # A token is a team's own unless a starter, or much of the class, has it in that place.
        self._own = np.ones(self._edges[-1], np.bool_)
        for start, end in _slices(starts[is_common]).T:
            self._own[start:end] = False
        self._own_before = np.concatenate([[0], np.cumsum(self._own)])
        self._index(hashes[~is_common], starts[~is_common])
        self._note_rare_tokens(texts, _USUAL.union(*starters))
        telling = self._is_telling(np.array([self._edges[:-1], self._edges[1:]]))
        self._is_distinctive = telling & np.array([len(some) > 0 for some in runs], np.bool_)
        self.distinctive = [entry.team for entry in compress(entries, self._is_distinctive)]
        """The teams that wrote more than the starter and the obvious."""

    def matches(self) -> list[CodeMatch]:
        count = len(self._entries)
        own = np.maximum(np.diff(self._own_before[self._edges]), 1)
        # Row a, column b: how much of b's own code a has too, and whether that makes them a pair.
        shares, paired = np.zeros((count, count)), np.zeros((count, count), np.bool_)
        for team in np.flatnonzero(self._is_distinctive).tolist():
            slices = self._shared_with(team)
            owners = self._owners(slices[0])
            tokens = np.diff(self._own_before[slices], axis=0)[0]
            shares[team] = np.bincount(owners, tokens, count) / own
            paired[team] = self._is_telling(slices[:, shares[team, owners] >= LEAST_SHARE])
        teams, seen = [entry.team for entry in self._entries], self._is_distinctive
        found = [
            CodeMatch((teams[a], teams[b]), (shares.item(b, a), shares.item(a, b)))
            for a, b in np.argwhere(np.triu((paired | paired.T) & np.outer(seen, seen), 1)).tolist()
        ]
        return sorted(found, key=lambda match: (-sum(match.shares), match.teams))

    def passages(self, team: str, other: str) -> list[Passage]:
        """The lines of `team` that `other` has too."""
        number = self._numbers[team]
        slices = self._shared_with(self._numbers[other])
        places = _spanned(*slices[:, self._owners(slices[0]) == number])
        if number not in self._tokens:
            self._tokens[number] = entry_tokens(self._entries[number])
        tokens = (
            self._tokens[number][at] for at in places[self._own[places]] - self._edges[number]
        )
        passages = []
        for source, group in groupby(tokens, lambda token: token.source):
            numbers = np.unique([token.line for token in group])
            lines = source.text.splitlines()
            for block in np.split(numbers, np.flatnonzero(np.diff(numbers) > 4) + 1):
                passages.append(
                    Passage(source.name, int(block[0]), lines[block[0] - 1 : block[-1]])
                )
        return passages

    def _index(self, hashes: Places, starts: Places) -> None:
        """Notes where each run that several teams have begins, and which of them each team has."""
        order = np.argsort(hashes, kind="stable")
        hashes, starts = hashes[order], starts[order]
        distinct, first, counts = np.unique(hashes, return_index=True, return_counts=True)
        owners = self._owners(starts)
        several = owners[first] != owners[first + counts - 1]
        self._starts = {
            run: starts[at : at + count]
            for run, at, count in np.column_stack([distinct, first, counts])[several].tolist()
        }
        self._held: list[set[int]] = [set() for _ in self._entries]
        for run, some in self._starts.items():
            for owner in self._owners(some).tolist():
                self._held[owner].add(run)

    def _shared_with(self, team: int) -> Places:
        """The stretches of the whole class's code that this team has too."""
        runs = self._held[team]
        return _slices(
            copydetect.find_fingerprint_overlap(runs, runs, self._starts, self._starts)[1]
        )

    def _note_rare_tokens(self, texts: list[tuple[str, ...]], usual: frozenset[str]) -> None:
        words = {word: code for code, word in enumerate(set().union(*texts))}
        codes = np.array([words[text] for some in texts for text in some], np.int64)
        self._rarities = np.array([0 if word in usual else _rarity(word) for word in words], int)
        self._rare_places = np.flatnonzero(self._own & (self._rarities[codes] > 0))
        self._rare_codes = codes[self._rare_places]

    def _is_telling(self, slices: Places) -> NDArray[np.bool_]:
        """For each team, whether enough rare tokens of its own lie in these stretches."""
        rare = _spanned(*np.searchsorted(self._rare_places, slices))
        words = max(len(self._rarities), 1)
        distinct = np.unique(self._owners(self._rare_places[rare]) * words + self._rare_codes[rare])
        totals = np.bincount(
            distinct // words, self._rarities[distinct % words], len(self._entries)
        )
        return totals >= LEAST_RARITY

    def _owners(self, places: Places) -> Places:
        return np.searchsorted(self._edges, places, "right") - 1


def _slices(starts: Places) -> Places:
    """The runs that begin there, joined: a row of beginnings, and a row of ends."""
    return np.asarray(copydetect.get_copied_slices(starts, RUN), np.int64)


def _spanned(starts: Places, ends: Places) -> Places:
    """Every number from each start up to its end."""
    lengths = ends - starts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _joined(arrays: Iterable[Places]) -> Places:
    return np.concatenate([np.empty(0, np.int64), *arrays])


def _rarity(text: str) -> int:
    """Two teams may call one function by chance; they seldom both pick 0.037."""
    if re.fullmatch(r"[\d.]*\d[\d.]*", text):
        digits = text.replace(".", "").strip("0")
        return 2 if len(digits) > 1 and digits not in _ROUND else 0
    return int(text != "." and text.replace(".", "_").isidentifier()) + (text in ("*", "/", "+"))


def many(teams: int) -> float:
    """More teams than this with one thing in common got it from the course, not each other."""
    return max(5, teams / 5)


def _texts(entry: Entry) -> tuple[str, ...]:
    return tuple(sys.intern(token.text) for token in entry_tokens(entry))


def _runs(texts: tuple[str, ...]) -> NDArray[np.int64]:
    return np.asarray(copydetect.hashed_kgrams(texts, RUN), np.int64)


def _common(entries: list[NDArray[np.int64]]) -> list[NDArray[np.int64]]:
    # Exact copies count once, so that a ring of copiers cannot pass for a common idiom.
    copies = Counter(np.unique(runs).tobytes() for runs in entries)
    runs, spread = np.unique(np.frombuffer(b"".join(copies), np.int64), return_counts=True)
    widespread = (version for version, count in copies.items() if count > 2.5 * many(len(entries)))
    return [runs[spread > many(len(entries))], np.frombuffer(b"".join(widespread), np.int64)]
