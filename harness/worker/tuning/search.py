"""The search: which trial is fitted on which fold next, and when a trial has ended.

Trials end strictly in order, each judged against the best of those before it. Spare cores only
work ahead on folds that may be needed, so the number of cores cannot change a result.
"""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.worker.tuning.fitter import Fitter
from harness.worker.tuning.race import FoldScore, Race
from harness.worker.tuning.sampling import AHEAD, Sampler
from harness.worker.tuning.trial import DEFAULTS, Trial, best_of


@dataclass
class _Contender:
    trial: Trial
    folds: list[int]
    """In the order in which they count."""
    scores: dict[int, FoldScore] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)
    twin: int | None = None
    """An earlier trial with the same parameters, whose result stands for this one."""


class Search:
    def __init__(self, sampler: Sampler, fitter: Fitter, trials: int, earlier: Sequence[Trial]):
        """`earlier` holds the trials that have ended before, from the defaults on."""
        self._sampler, self._fitter, self._total = sampler, fitter, trials
        self._ended = {trial.number: trial for trial in earlier}
        self._first_with: dict[str, int] = {}
        self._waiting: deque[_Contender] = deque()
        self._race = Race(fitter.fold_count)
        self._any_complete = False

    def __iter__(self) -> Iterator[Trial]:
        """Each new trial as it ends."""
        self._resume()
        while self._waiting:
            first = self._waiting[0]
            verdict = self._verdict(first)
            if isinstance(verdict, Trial):
                self._waiting.popleft()
                self._fitter.cancel(verdict.number)
                self._race.offer(verdict, first.scores)
                if verdict.number not in self._ended:
                    self._ended[verdict.number] = verdict
                    yield verdict
                    self._go_on_from(verdict)
            else:
                self._fill_cores()
                self._collect()

    def _resume(self) -> None:
        for number in range(AHEAD):
            self._open(number)
        earlier = list(self._ended.values())
        for trial in earlier:
            self._go_on_from(trial)
        # A study does not hold the per-row losses that the race needs, so the best is refitted.
        leader = best_of(earlier) if earlier else Trial(DEFAULTS)
        if leader and self._waiting:
            # Backwards, or it and the first trial would prepare the same folds side by side.
            folds = list(reversed(range(self._fitter.fold_count)))
            self._waiting.appendleft(_Contender(leader, folds))

    def _go_on_from(self, ended: Trial) -> None:
        if ended.number != DEFAULTS:
            self._any_complete |= ended.state == "complete"
            self._sampler.tell(ended)
            self._open(ended.number + AHEAD)

    def _open(self, number: int) -> None:
        if number >= self._total:
            return
        if recalled := self._ended.get(number):
            self._sampler.recall(recalled)
        trial = recalled or self._sampler.draw(number)
        key = json.dumps([trial.params, trial.line], sort_keys=True)
        twin = self._first_with.setdefault(key, number)
        if not recalled:
            # Were one fold always first, only parameters that suit that fold would get further.
            count = self._fitter.fold_count
            folds = [(number + step) % count for step in range(count)]
            self._waiting.append(_Contender(trial, folds, twin=None if twin == number else twin))

    def _verdict(self, contender: _Contender) -> Trial | int | None:
        """The ended trial, or else the fold that it needs; None while it waits for its twin."""
        trial = contender.trial
        if trial.message:
            return trial
        if contender.twin is not None:
            twin = self._ended.get(contender.twin)
            return twin and trial.ended(twin.state, twin.loss, twin.folds, twin.message)
        scores: dict[int, FoldScore] = {}
        for fold in contender.folds:
            # Until one trial is complete none is stopped: a study needs a best trial.
            if self._any_complete and (estimate := self._race.lost(scores)) is not None:
                return trial.ended("stopped", estimate, len(scores))
            if fold in contender.faults:
                return trial.ended("failed", None, len(scores), contender.faults[fold])
            if fold not in contender.scores:
                return fold
            scores[fold] = contender.scores[fold]
        return trial.ended("complete", self._race.mean(scores), len(scores))

    def _fill_cores(self) -> None:
        needed, ahead = [], []
        for contender in self._waiting:
            if isinstance(fold := self._verdict(contender), int):
                needed.append((contender.trial, fold))
                known = contender.scores.keys() | contender.faults.keys()
                ahead += [(contender.trial, k) for k in contender.folds if k not in known]
        for trial, fold in needed + ahead:
            self._fitter.start_if_free(trial, fold)

    def _collect(self) -> None:
        by_number = {contender.trial.number: contender for contender in self._waiting}
        for number, fold, result in self._fitter.results():
            if isinstance(result, str):
                by_number[number].faults[fold] = result
            else:
                by_number[number].scores[fold] = result
