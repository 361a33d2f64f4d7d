"""A request that is turned down, and the limit on how often that may happen."""

import math
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Hashable

from harness.errors import HarnessError

MAX_KEYS = 10_000


class Refused(HarnessError):
    """The message is for the team that asked, and `status` is HTTP's."""

    def __init__(self, status: int, message: str, *, retry_seconds: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {"Retry-After": str(math.ceil(retry_seconds))} if retry_seconds else {}


class FailureLimit:
    """Refuses a key that failed `count` times within the last `seconds`."""

    def __init__(self, what: str, *, count: int, seconds: float) -> None:
        self._what, self._count, self._seconds = what, count, seconds
        self._failures: OrderedDict[Hashable, deque[float]] = OrderedDict()
        self._lock = threading.Lock()

    def check(self, key: Hashable) -> None:
        with self._lock:
            failures = list(self._failures.get(key, ()))
        if len(failures) < self._count:
            return
        wait = failures[0] + self._seconds - time.monotonic()
        if wait > 0:
            message = f"Too many {self._what}. Try again in {math.ceil(wait)} seconds."
            raise Refused(429, message, retry_seconds=wait)

    def record(self, key: Hashable) -> None:
        with self._lock:
            self._failures.setdefault(key, deque(maxlen=self._count)).append(time.monotonic())
            self._failures.move_to_end(key)
            if len(self._failures) > MAX_KEYS:
                self._failures.popitem(last=False)
