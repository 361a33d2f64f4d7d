"""Pairs of entries that share most of their own code: runs of tokens that few other teams have.

copydetect fingerprints and matches the runs. Its own tokens are not used, since they make every
library call the same name, and so every pipeline the same code.
"""

import keyword
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, groupby

import numpy as np
from copydetect import utils as copydetect  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.sparse import csr_array

from harness.courses.code_tokens import entry_tokens
from harness.records import Entry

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


@dataclass(frozen=True)
class CodeMatch:
    teams: tuple[str, str]
    shares: tuple[float, float]
    """How much of each team's own code the other has too."""


class CodeComparison:
    def __init__(self, entries: Sequence[Entry], handed_out: Sequence[Entry]) -> None:
        self._entries = {entry.team: entry for entry in entries}
        self._texts = {entry.team: _texts(entry) for entry in entries}
        runs = {team: _runs(texts) for team, texts in self._texts.items()}
        starters = list(map(_texts, handed_out))
        common = np.unique(np.concatenate([*_common(list(runs.values())), *map(_runs, starters)]))
        self._usual = _USUAL.union(*starters)
        self._own_runs, self._own = {}, {}
        for team, found in runs.items():
            is_common = np.isin(found, common)
            self._own_runs[team] = np.unique(found[~is_common])
            # A token is a team's own unless a starter, or much of the class, has it in that place.
            self._own[team] = ~self._covered(team, np.flatnonzero(is_common))
        self.distinctive = [
            team
            for team, own in self._own.items()
            if len(self._own_runs[team]) and self._is_telling(team, own)
        ]
        """The teams that wrote more than the starter and the obvious."""

    def matches(self) -> list[CodeMatch]:
        found = []
        for pair in self._candidates():
            shared = self._shared(*pair)
            first, second = (
                float(part.sum() / self._own[team].sum())
                for team, part in zip(pair, shared, strict=True)
            )
            if max(first, second) >= LEAST_SHARE and self._is_telling(pair[0], shared[0]):
                found.append(CodeMatch(pair, (first, second)))
        return sorted(found, key=lambda match: (-sum(match.shares), match.teams))

    def passages(self, team: str, other: str) -> list[Passage]:
        """The lines of `team` that `other` has too."""
        tokens = compress(entry_tokens(self._entries[team]), self._shared(team, other)[0])
        passages = []
        for source, group in groupby(tokens, lambda token: token.source):
            numbers = np.unique([token.line for token in group])
            lines = source.text.splitlines()
            for block in np.split(numbers, np.flatnonzero(np.diff(numbers) > 4) + 1):
                passages.append(
                    Passage(source.name, int(block[0]), lines[block[0] - 1 : block[-1]])
                )
        return passages

    def _candidates(self) -> Iterator[tuple[str, str]]:
        """One sparse product counts the runs that every pair shares; few need a closer look."""
        teams = self.distinctive
        if len(teams) < 2:
            return
        runs = [self._own_runs[team] for team in teams]
        columns = np.unique(np.concatenate(runs), return_inverse=True)[1]
        held = csr_array(
            (np.ones(len(columns), np.int32), columns, np.cumsum([0, *map(len, runs)]))
        )
        shared = (held @ held.T).toarray()
        sizes = shared.diagonal()
        for first, second in np.argwhere(np.triu(shared >= np.minimum.outer(sizes, sizes) / 4, 1)):
            yield teams[first], teams[second]

    def _shared(self, team: str, other: str) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each of the two, which of its own tokens the other has too."""
        (ours, our_places), (theirs, their_places) = (
            copydetect.get_document_fingerprints(self._texts[one], RUN, window_size=1)
            for one in (team, other)
        )
        here, there = copydetect.find_fingerprint_overlap(ours, theirs, our_places, their_places)
        return (
            self._covered(team, here) & self._own[team],
            self._covered(other, there) & self._own[other],
        )

    def _covered(self, team: str, starts: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Which tokens lie in a run that begins at one of `starts`."""
        covered = np.zeros(len(self._texts[team]), np.bool_)
        for start, end in copydetect.get_copied_slices(starts, RUN).T:
            covered[start:end] = True
        return covered

    def _is_telling(self, team: str, part: NDArray[np.bool_]) -> bool:
        texts = set(compress(self._texts[team], part))
        return sum(map(_rarity, texts - self._usual)) >= LEAST_RARITY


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
