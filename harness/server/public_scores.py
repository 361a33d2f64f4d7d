"""Scores on the public rows, rounded. No private label is looked at."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from harness.competition.rules import Rules
from harness.metrics import TOLERANCE, Floats
from harness.pipeline.embargo import as_rivals_see
from harness.records import Answers, Predictions, Run
from harness.scoring.leaderboard import Leaderboard, Score
from harness.scoring.rank import rank_entries
from harness.scoring.score import Scorer, resolve_cutoff
from harness.server.uploads import Upload


class PublicScores:
    def __init__(
        self,
        answers: Answers,
        rules: Rules,
        *,
        train_share: float,
        isolation: str,
        fingerprint: str,
    ) -> None:
        self.rules, self._train_share = rules, train_share
        self._isolation, self._fingerprint = isolation, fingerprint
        self._public = np.flatnonzero(answers.public)
        labels, every = answers.labels[self._public], np.ones(len(self._public), dtype=bool)
        groups = None if answers.groups is None else answers.groups[self._public]
        self._answers = Answers(labels, public=every, private=~every, groups=groups)
        cutoff = resolve_cutoff(rules.scoring.cutoff, train_share)
        self._scorer = Scorer(labels, train_share, cutoff, rules.live.decimals, groups)
        self.baseline = self._scorer.baseline

    def public_part(self, predictions: Predictions) -> bytes:
        """The form in which the other methods take predictions, and the database keeps them."""
        return predictions[self._public].astype("<f8").tobytes()

    def score(self, public: bytes) -> Score:
        return self._scorer.score(_array(public))

    def climbs(self, public: bytes, best: bytes) -> bool:
        """The Ladder rule (Blum and Hardt): better by one standard error of the difference."""
        name = self._scorer.usable(self.rules.scoring.rank_by)
        before, after = (self._scorer.row_losses(name, _array(one)) for one in (best, public))
        error = self._scorer.sample.standard_error(before - after)
        return bool((before - after).mean() > max(error, TOLERANCE))

    def leaderboard(self, listed: Iterable[tuple[str, Upload, bytes]]) -> Leaderboard:
        """From each team's name, upload and public predictions."""
        runs = (
            Run(team, upload.status, predictions={"test": _array(public)}, refit=upload.refit)
            for team, upload, public in listed
            if upload.status
        )
        board = rank_entries(
            map(as_rivals_see, runs),
            self._answers,
            title=self.rules.title,
            train_share=self._train_share,
            rank_by=self.rules.scoring.rank_by,
            cutoff=self.rules.scoring.cutoff,
            seed=self.rules.seed,
            final=False,
            isolation=self._isolation,
            fingerprint=self._fingerprint,
            decimals=self.rules.live.decimals,
        )
        return replace(board, scored="public")


def _array(public: bytes) -> Floats:
    return np.frombuffer(public, "<f8")
