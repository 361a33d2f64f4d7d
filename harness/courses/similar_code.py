"""Pairs of entries that share most of their own code: runs of tokens that few other teams have."""

import keyword
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from harness.courses.code_tokens import Token, entry_tokens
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
        self._tokens = {entry.team: entry_tokens(entry) for entry in entries}
        runs = {team: _runs(tokens) for team, tokens in self._tokens.items()}
        starters = [entry_tokens(entry) for entry in handed_out]
        common = _common(list(runs.values())).union(*map(_runs, starters))
        self._usual = _USUAL.union(token.text for tokens in starters for token in tokens)
        self._runs = {team: np.array(found, np.int64) for team, found in runs.items()}
        self._own_runs = {team: set(found) - common for team, found in runs.items()}
        # A token is a team's own unless a starter, or much of the class, has it in that setting.
        self._own = {
            team: ~_covered(np.array([run in common for run in found]), len(self._tokens[team]))
            for team, found in runs.items()
        }
        self.distinctive = [
            team
            for team, own in self._own.items()
            if self._own_runs[team] and self._is_telling(team, own)
        ]
        """The teams that wrote more than the starter and the obvious."""

    def matches(self) -> list[CodeMatch]:
        found = []
        for pair in self._candidates():
            shared = self._shared(*pair), self._shared(*reversed(pair))
            first, second = (
                float(part.sum() / self._own[team].sum())
                for team, part in zip(pair, shared, strict=True)
            )
            if max(first, second) >= LEAST_SHARE and self._is_telling(pair[0], shared[0]):
                found.append(CodeMatch(pair, (first, second)))
        return sorted(found, key=lambda match: (-sum(match.shares), match.teams))

    def passages(self, team: str, other: str) -> list[Passage]:
        """The lines of `team` that `other` has too."""
        tokens = [self._tokens[team][at] for at in np.flatnonzero(self._shared(team, other))]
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
        held = CountVectorizer(analyzer=self._own_runs.get).fit_transform(teams)
        shared = (held @ held.T).toarray()
        sizes = shared.diagonal()
        for first, second in np.argwhere(np.triu(shared >= np.minimum.outer(sizes, sizes) / 4, 1)):
            yield teams[first], teams[second]

    def _shared(self, team: str, other: str) -> NDArray[np.bool_]:
        theirs = self._own_runs[other]
        starts = np.array([run in theirs for run in self._runs[team].tolist()])
        return _covered(starts, len(self._own[team])) & self._own[team]

    def _is_telling(self, team: str, part: NDArray[np.bool_]) -> bool:
        texts = {self._tokens[team][at].text for at in np.flatnonzero(part).tolist()}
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


def _runs(tokens: list[Token]) -> list[int]:
    texts = tuple(token.text for token in tokens)
    return [hash(texts[at : at + RUN]) for at in range(len(texts) - RUN + 1)]


def _common(entries: list[list[int]]) -> set[int]:
    # Exact copies count once, so that a ring of copiers cannot pass for a common idiom.
    versions = Counter(frozenset(runs) for runs in entries)
    spread = Counter(run for runs in versions for run in runs)
    common = {run for run, count in spread.items() if count > many(len(entries))}
    widespread = (runs for runs, count in versions.items() if count > 2.5 * many(len(entries)))
    return common.union(*widespread)


def _covered(starts: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """Which tokens lie in a run that begins at one of `starts`."""
    if not starts.any():
        return np.zeros(length, np.bool_)
    return np.convolve(starts, np.ones(RUN)) > 0
