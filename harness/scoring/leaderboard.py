"""The leaderboard as plain values. It holds nothing about any one row, so it is safe to publish."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

lazy import pandas as pd
lazy from tabulate import tabulate

from harness.metrics import SCORE_WORDS, Confusion, Curves, ScoreName
from harness.records import Status

HEADLINE_SCORES: tuple[ScoreName, ...] = ("log_loss", "error")
"""The two scores that have a winner and a gain over the baseline."""


@dataclass(frozen=True)
class Score:
    log_loss: float
    error: float
    auc: float | None
    """None where the scored rows hold one class."""
    brier: float
    balanced_error: float

    def value(self, name: ScoreName) -> float | None:
        value: float | None = getattr(self, name)
        return value

    def loss(self, name: ScoreName) -> float:
        """The score with its sign such that lower is better."""
        value = self.value(name) or 0.0
        return -value if name == "auc" else value

    def order(self, rank_by: ScoreName) -> tuple[float, float, float]:
        """Lower is better, and equal is a tie."""
        return self.loss(rank_by), self.log_loss, self.error

    def rounded(self, decimals: int) -> Score:
        values = {name: self.value(name) for name in SCORE_WORDS}
        kept = {name: round(value, decimals) for name, value in values.items() if value is not None}
        return replace(self, **kept)


@dataclass(frozen=True)
class Gain:
    """The baseline's score minus an entry's, so above zero is better, with a 95% interval."""

    value: float
    low: float
    high: float
    beats: bool
    clear: bool
    """It beats the baseline by more than the luck of the rows would explain."""


@dataclass(frozen=True)
class Standing:
    """One team's result. Unless its status is ok, it has no rank, score or gains."""

    team: str
    status: Status
    message: str = ""
    rank: int | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    score: Score | None = None
    gains: dict[ScoreName, Gain] = field(default_factory=dict)
    """On log_loss and error."""
    confusion: Confusion | None = None
    curves: Curves | None = field(default=None, repr=False)
    """None also where the rows are too few to publish curves."""
    params: dict[str, Any] = field(default_factory=dict)
    cut_short: bool = False
    refit: bool = True
    public_rank: int | None = None
    blend_weight: float | None = None
    """This and `public_rank` are set on the final leaderboard only."""

    @property
    def move(self) -> int | None:
        """Places gained from the public ranking to this one."""
        return self.public_rank - self.rank if self.public_rank and self.rank else None

    def beats_baseline(self, name: ScoreName) -> bool:
        return name in self.gains and self.gains[name].beats


@dataclass(frozen=True)
class Baseline:
    """The intercept-only model: the training share of positives, for every row."""

    probability: float
    says_yes: bool
    score: Score
    position: int
    """How many entries are listed above it."""


@dataclass(frozen=True)
class Blend:
    """An average of entries, chosen on public rows and scored on private ones. It has no rank."""

    score: Score
    gains: dict[ScoreName, Gain]
    position: int
    """How many entries are listed above it."""


@dataclass(frozen=True)
class Leaderboard:
    title: str
    scored: Literal["all", "public", "private"]
    rows: int
    positives: int | None
    """Among the scored rows. None where the scores were rounded."""
    rank_by: ScoreName
    cutoff: float
    cutoff_is_prevalence: bool
    seed: int
    isolation: str
    """ "confined", or "trusted" where entries ran with nothing keeping them from the labels."""
    fingerprint: str
    baseline: Baseline
    entries: tuple[Standing, ...]
    """By rank and then by name. Entries that are not ok come last."""
    winners: dict[ScoreName, tuple[str, ...]]
    """On log_loss and error. Teams that tie share the win."""
    blend: Blend | None = None
    decimals: int | None = None
    """Set where the scores were rounded. Entries then have no confusion counts or curves."""

    @property
    def ranked(self) -> tuple[Standing, ...]:
        return tuple(entry for entry in self.entries if entry.status is Status.OK)

    @property
    def failed(self) -> tuple[Standing, ...]:
        return tuple(entry for entry in self.entries if entry.status is not Status.OK)

    def shown(self) -> Leaderboard:
        """Without a blend of one entry, which would only repeat that entry's row."""
        members = sum(bool(entry.blend_weight) for entry in self.entries)
        return self if members > 1 else replace(self, blend=None)

    def lines(self) -> list[Standing | Baseline | Blend]:
        """The ranked entries, with the baseline and the blend each in its place."""
        lines: list[Standing | Baseline | Blend] = list(self.ranked)
        unranked: list[Baseline | Blend] = [self.baseline, *filter(None, [self.blend])]
        unranked.sort(key=lambda line: (line.position, line.score.order(self.rank_by)))
        for line in reversed(unranked):
            lines.insert(line.position, line)
        return lines

    def renamed(self, names: Mapping[str, str]) -> Leaderboard:
        """Under other names. Ties are listed afresh, since their order would hint at the old."""

        def rename(entry: Standing) -> Standing:
            name = names.get(entry.team, entry.team)
            own_file = rf"(?<!\w){re.escape(entry.team)}(?=\.\w|/)"
            return replace(
                entry, team=name, message=re.sub(own_file, lambda _: name, entry.message)
            )

        winners = {
            score: tuple(sorted((names.get(team, team) for team in teams), key=by_name))
            for score, teams in self.winners.items()
        }
        return replace(self, entries=in_order(map(rename, self.entries)), winners=winners)

    def columns(self) -> dict[str, list[Any]]:
        """The entries as a flat table, by column."""
        entries = self.entries
        columns: dict[str, list[Any]] = {
            name: [getattr(entry, name) for entry in entries]
            for name in ("rank", "team", "rank_low", "rank_high")
        }
        for name in SCORE_WORDS:
            columns[name] = [entry.score and entry.score.value(name) for entry in entries]
        for name in HEADLINE_SCORES:
            gains = [entry.gains.get(name) for entry in entries]
            columns[f"baseline_{name}"] = [self.baseline.score.value(name)] * len(entries)
            columns[f"beats_baseline_{name}"] = [entry.beats_baseline(name) for entry in entries]
            columns[f"{name}_gain"] = [gain and gain.value for gain in gains]
            columns[f"{name}_gain_low"] = [gain and gain.low for gain in gains]
            columns[f"{name}_gain_high"] = [gain and gain.high for gain in gains]
        final = ("public_rank", "move", "blend_weight") if self.scored == "private" else ()
        for attribute in (*final, "refit", "cut_short", "params"):
            columns[attribute] = [getattr(entry, attribute) for entry in entries]
        columns["status"] = [entry.status.value for entry in entries]
        columns["message"] = [entry.message for entry in entries]
        return columns

    def to_frame(self) -> pd.DataFrame:
        """One row per entry."""
        frame = pd.DataFrame(self.columns())
        whole = [name for name in frame.columns if "rank" in name or name == "move"]
        return frame.astype(dict.fromkeys(whole, "Int64") | dict.fromkeys(SCORE_WORDS, "float64"))

    def _repr_html_(self) -> str:
        def cells(line: Standing | Baseline | Blend) -> list[str]:
            scores = [line.score and line.score.value(name) for name in SCORE_WORDS]
            numbers = ["" if value is None else f"{value:.4f}" for value in scores]
            if not isinstance(line, Standing):
                name = "(baseline)" if line is self.baseline else "(class blend)"
                return ["", "", name, *numbers, ""]
            if line.rank is None:
                return ["", "", line.team, *numbers, f"{line.status}: {line.message}"]
            span = f"{line.rank_low} to {line.rank_high}"
            return [str(line.rank), span, line.team, *numbers, line.message]

        headers = ["rank", "95% range", "team", *SCORE_WORDS.values(), "note"]
        rows = [cells(line) for line in (*self.shown().lines(), *self.failed)]
        answer = "yes" if self.baseline.says_yes else "no"
        return (
            f"<p><b>{html.escape(self.title)}</b>: {self.rows:,} rows ({self.scored}), ranked by "
            f"{SCORE_WORDS[self.rank_by]}. At the cutoff of {self.cutoff:.6g} the baseline says "
            f"{answer} to everyone.</p>{tabulate(rows, headers, 'html', disable_numparse=True)}"
        )


def by_name(team: str) -> tuple[str, str]:
    return team.casefold(), team


def in_order(entries: Iterable[Standing]) -> tuple[Standing, ...]:
    return tuple(sorted(entries, key=lambda e: (e.rank is None, e.rank or 0, by_name(e.team))))
