"""Fits one trial on one fold, in a fork, and scores it on the rows held out."""

import contextlib
import copy
import importlib
import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType, SimpleNamespace
from typing import Any

import pandas as pd

from harness.competition.folds import Fold, Rows
from harness.metrics import ScoreName, loss, row_losses
from harness.worker.assignment import Assignment
from harness.worker.fit import build_model, positive_probabilities
from harness.worker.tuning.arguments import replay
from harness.worker.tuning.fingerprint import Fingerprint, TeamCode, random_state, set_random_state
from harness.worker.tuning.forks import Forks, Lost, NoForks
from harness.worker.tuning.race import FoldScore
from harness.worker.tuning.reuse import FoldRows, Shelf, Usage, fit_on_fold
from harness.worker.tuning.trial import Trial

_SHELF_SHARE = 0.25


@dataclass(frozen=True)
class Goal:
    rank_by: ScoreName
    cutoff: float
    fit_seconds: float
    fit_memory_mb: int


@dataclass(frozen=True)
class _Reply:
    result: FoldScore | str
    usage: Usage
    imported: list[str]


class Fitter:
    def __init__(self, assignment: Assignment, module: ModuleType, folds: list[Fold], goal: Goal):
        self._assignment, self._module, self._folds, self._goal = assignment, module, folds, goal
        self._team = TeamCode(module, assignment.folder)
        self._random_state = random_state()
        self._room = int(goal.fit_memory_mb * _SHELF_SHARE) << 20
        self._shelf = Shelf(self._room, len(folds))
        self._had_room: dict[tuple[int, int], bool] = {}
        self._forks = (Forks if sys.platform == "linux" else NoForks)(
            self._work, assignment.job.cores, goal.fit_seconds, goal.fit_memory_mb
        )
        self.fold_count = len(folds)

    def start_if_free(self, trial: Trial, fold: int) -> None:
        if self._forks.free and not self._forks.is_busy_with((trial.number, fold)):
            self._had_room[trial.number, fold] = bool(self._shelf.room)
            self._forks.start((trial.number, fold), (trial.drawn, fold))

    def results(self) -> Iterator[tuple[int, int, FoldScore | str]]:
        """Waits for a fit to end. Gives each one's trial, fold, and score or fault."""
        for (number, fold), reply in self._forks.replies():
            if isinstance(reply, Lost):
                if not self._made_room(reply, self._had_room[number, fold]):
                    yield number, fold, f"{self._assignment.job.entry.main}, in fit: {reply.reason}"
                continue
            self._shelf.update(reply.usage)
            if reply.usage.made:
                self._forks.renew()
            # Or a library that is imported inside build would be imported by every new fork.
            for name in reply.imported:
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
            yield number, fold, reply.result

    def cancel(self, number: int) -> None:
        for fold in range(self.fold_count):
            self._forks.cancel((number, fold))

    def close(self) -> None:
        self._forks.close()

    def _made_room(self, lost: Lost, had_room: bool) -> bool:
        """A fit that ran out of memory beside the shelf gets another try without it."""
        if not lost.over_memory:
            return False
        self._shelf.room = 0 if had_room else self._room
        self._shelf.update(Usage())
        self._forks.renew()
        return had_room

    def _work(self, task: tuple[dict[str, Any] | None, int]) -> tuple[_Reply, bool]:
        known, usage = set(sys.modules), Usage()
        before = Fingerprint(self._team.state(), self._team).digest
        # Only the search itself may write to the harness; forks would garble each other's lines.
        silent = copy.copy(self._assignment)
        silent.job = replace(silent.job, memory_mb=self._goal.fit_memory_mb)
        silent.channel = io.BytesIO()
        result: FoldScore | str
        try:
            result = self._score(silent, *task, usage)
        except BaseException as error:
            result = silent.describe(error)
        own = self._team.modules()
        imported = [name for name in list(sys.modules) if name not in known and name not in own]
        # A fork in which the entry has left a trace would pass it on to the next fit.
        untouched = before and before == Fingerprint(self._team.state(), self._team).digest
        return _Reply(result, usage, imported), bool(untouched) and not isinstance(result, str)

    def _score(
        self, assignment: Assignment, drawn: dict[str, Any] | None, fold: int, usage: Usage
    ) -> FoldScore:
        split, goal = assignment.split, self._goal
        fitted, held_out = self._folds[fold]

        def take(table: Any, rows: Rows) -> Any:
            return table.take(rows).reset_index(drop=True)

        rows = FoldRows(
            fold,
            lambda: take(split.X_train, fitted),
            lambda: take(split.X_train, held_out),
            take(split.y_train, fitted),
        )
        set_random_state(self._random_state)
        arguments = replay(self._module.search_space, drawn) if drawn else {}
        model = build_model(assignment, arguments)
        assignment.stage("fit")
        model, X = fit_on_fold(model, rows, self._shelf, self._team, usage)
        assignment.stage("predict")
        # The last step's rows need not be a frame; the checks want one only for its length.
        bound = SimpleNamespace(
            predict_proba=lambda _: model.predict_proba(X),
            classes_=getattr(model, "classes_", None),
        )
        p = positive_probabilities(bound, pd.DataFrame(index=range(len(held_out))))
        y = split.y_train.to_numpy()[held_out]
        return FoldScore(
            loss(goal.rank_by, y, p, goal.cutoff), row_losses(goal.rank_by, y, p, goal.cutoff)
        )
