"""Fits entries in one warm sandbox, which is opened afresh only if it breaks."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from harness.competition.rules import Competition
from harness.errors import MachineError
from harness.pipeline.fitting import run_entry
from harness.records import Entry, Run
from harness.sandbox.room import require_room
from harness.sandbox.runner import Runner
lazy from harness.competition.loading import Data


class Fitter:
    def __init__(
        self,
        competition: Competition,
        open_sandbox: Callable[[], AbstractContextManager[Runner]],
    ) -> None:
        self._competition, self._open_sandbox = competition, open_sandbox
        self._lock = threading.Lock()
        self._open: dict[Runner, ExitStack] = {}
        self._users: Counter[Runner] = Counter()
        self._closed = False
        self._data: Data | None = None
        self.runner = self._open_another()

    def hand(self, data: Data) -> None:
        self._data = data
        self.runner.hand(data.split)

    def fit(self, entry: Entry, *, use_cache: bool, again: bool = True) -> Run:
        assert self._data
        runner = self._borrow()
        try:
            return run_entry(self._competition, self._data, entry, runner, use_cache=use_cache)
        except MachineError:
            # A new sandbox would only make a full machine fuller.
            require_room()
            with self._lock:
                if runner is self.runner and not self._closed:
                    self.runner = self._open_another()
            if not again:
                raise
        finally:
            self._give_back(runner)
        return self.fit(entry, use_cache=use_cache, again=False)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for stack in self._open.values():
                stack.close()

    def _borrow(self) -> Runner:
        with self._lock:
            self._users[self.runner] += 1
            return self.runner

    def _give_back(self, runner: Runner) -> None:
        """A sandbox that was replaced stays open for the entries that still run in it."""
        with self._lock:
            self._users[runner] -= 1
            if runner is not self.runner and not self._users[runner]:
                del self._users[runner]
                self._open.pop(runner).close()

    def _open_another(self) -> Runner:
        with ExitStack() as stack:
            runner = stack.enter_context(self._open_sandbox())
            # This may fail too, and a sandbox without data must not take over.
            if self._data:
                runner.hand(self._data.split)
            self._open[runner] = stack.pop_all()
        return runner
