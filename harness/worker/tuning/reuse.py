"""Fits a pipeline on a fold, without repeating the leading steps that an earlier trial has done.

What steps put out is kept as bytes, so that a later step may change its input in place. A step
is left alone if it could matter in any way but through its output.
"""

import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sklearn.pipeline import Pipeline

from harness.worker.tuning.fingerprint import Fingerprint, TeamCode, random_state, set_random_state

_OUTPUTS_PER_FOLD = 16


@dataclass(frozen=True)
class Output:
    """What a pipeline's first steps make of one fold."""

    fitted_rows: bytes
    held_out_rows: bytes
    random_state: tuple[Any, Any]


@dataclass
class Usage:
    """What one fit took from the shelf, and what it has for it."""

    taken: bytes | None = None
    made: dict[bytes, Output] = field(default_factory=dict)


class Shelf:
    """Outputs by fingerprint. The one that has gone unused the longest makes room."""

    def __init__(self, room: int, folds: int) -> None:
        self.room, self._folds = room, folds
        self.outputs: dict[bytes, Output] = {}

    @property
    def room_per_fold(self) -> int:
        return self.room // self._folds

    def update(self, usage: Usage) -> None:
        if usage.taken in self.outputs:
            self.outputs[usage.taken] = self.outputs.pop(usage.taken)
        self.outputs.update(usage.made)
        while len(self.outputs) > _OUTPUTS_PER_FOLD * self._folds or self._size() > self.room:
            del self.outputs[next(iter(self.outputs))]

    def _size(self) -> int:
        return sum(len(of.fitted_rows) + len(of.held_out_rows) for of in self.outputs.values())


@dataclass(frozen=True)
class FoldRows:
    number: int
    fitted: Callable[[], Any]
    held_out: Callable[[], Any]
    labels: Any


def fit_on_fold(
    model: Any, fold: FoldRows, shelf: Shelf, team: TeamCode, usage: Usage
) -> tuple[Any, Any]:
    """The fitted model that makes the predictions, and the held-out rows as it takes them."""
    steps = _leading_steps(model)
    if not steps or not shelf.room:
        model.fit(fold.fitted(), fold.labels)
        return model, fold.held_out()

    final = model.steps[-1][1]
    keys = _keys(steps, final, fold.number, team)
    done = max((count for count, key in enumerate(keys, 1) if key in shelf.outputs), default=0)
    if done:
        usage.taken = keys[done - 1]
        set_random_state(shelf.outputs[usage.taken].random_state)
    start = shelf.outputs[keys[done - 1]] if done else None

    rows = pickle.loads(start.fitted_rows) if start else fold.fitted()
    watches: list[_Watch] = []
    for place in range(done, len(steps)):
        watch = _Watch(steps[place], (steps[place + 1 :], final, fold.labels), team)
        watch.keeps = place < len(keys) and all(earlier.keeps for earlier in watches)
        rows = watch.fit_transform(rows, fold.labels, shelf.room_per_fold - _held(watches))
        watches.append(watch)
    final.fit(rows, fold.labels)

    rows = pickle.loads(start.held_out_rows) if start else fold.held_out()
    for place, watch in enumerate(watches, done):
        watch.keeps = all(earlier.keeps for earlier in watches[: place - done + 1])
        rows = watch.transform(rows)
        if watch.output:
            usage.made[keys[place]] = watch.output
    return final, rows


class _Watch:
    """Runs one step, and records its output unless it is seen to change anything else."""

    def __init__(self, step: Any, rest: tuple[Any, ...], team: TeamCode) -> None:
        self._step, self._rest, self._team = step, rest, team
        self.keeps = False
        self.fitted_rows: bytes | None = None
        self.output: Output | None = None

    def fit_transform(self, rows: Any, labels: Any, room: int) -> Any:
        before = self._fingerprint(self._surroundings, ignoring=self._step)
        if hasattr(self._step, "fit_transform"):
            rows = self._step.fit_transform(rows, labels)
        else:
            rows = self._step.fit(rows, labels).transform(rows)
        self._expect(before, self._surroundings, ignoring=self._step)
        self._fitted = self._fingerprint(lambda: self._step)
        self._random_state = random_state()
        self.fitted_rows = _freeze(rows, room) if self.keeps else None
        self._room = room - len(self.fitted_rows or b"")
        return rows

    def transform(self, rows: Any) -> Any:
        self._expect(self._fitted, lambda: self._step)
        before = self._fingerprint(self._world, ignoring=self._step)
        rows = self._step.transform(rows)
        self._expect(before, self._world, ignoring=self._step)
        if self.keeps and self.fitted_rows and (held_out_rows := _freeze(rows, self._room)):
            self.output = Output(self.fitted_rows, held_out_rows, self._random_state)
        return rows

    def _surroundings(self) -> Any:
        return self._rest, self._team.state()

    def _world(self) -> Any:
        return random_state(), self._team.state()

    def _fingerprint(self, of: Callable[[], Any], ignoring: Any = None) -> bytes | None:
        return Fingerprint(of(), self._team, ignoring=ignoring).digest if self.keeps else None

    def _expect(self, digest: bytes | None, of: Callable[[], Any], ignoring: Any = None) -> None:
        self.keeps = digest is not None and digest == self._fingerprint(of, ignoring)


def _held(watches: list[_Watch]) -> int:
    return sum(len(watch.fitted_rows or b"") for watch in watches)


def _leading_steps(model: Any) -> list[Any]:
    """Empty unless fitting the model is just fitting these in turn, and then its last step."""
    if type(model) is not Pipeline or model.memory is not None or len(model.steps) < 2:
        return []
    if not hasattr(model, "predict_proba") or {"fit", "predict_proba"} & vars(model).keys():
        return []
    steps = [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
    return steps if all(hasattr(step, "transform") for step in steps) else []


def _keys(steps: list[Any], final: Any, fold: int, team: TeamCode) -> list[bytes]:
    """A key for the first step, the first two and so on, as far as they stand on their own."""
    prints = [Fingerprint(step, team) for step in [*steps, final]]
    keys: list[bytes] = []
    key = Fingerprint((fold, random_state(), team.settings()), team).digest
    for place, own in enumerate(prints[:-1]):
        later = prints[place + 1 :]
        shared = any(own.stateful.keys() & other.stateful.keys() for other in later)
        if key is None or own.digest is None or shared:
            break
        key += own.digest
        keys.append(key)
    return keys


class _CappedBuffer(io.BytesIO):
    def __init__(self, room: int) -> None:
        super().__init__()
        self._room = room

    def write(self, content: Any, /) -> int:
        if self.tell() + memoryview(content).nbytes > self._room:
            raise BufferError
        # Pickle hands over a column-major array as it is, which BytesIO would refuse.
        return super().write(content.raw() if isinstance(content, pickle.PickleBuffer) else content)


def _freeze(rows: Any, room: int) -> bytes | None:
    buffer = _CappedBuffer(room)
    try:
        pickle.dump(rows, buffer, protocol=5)
    except Exception:
        return None
    return buffer.getvalue()
