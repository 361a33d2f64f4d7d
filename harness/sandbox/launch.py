"""What the two ways of starting a job have in common."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BufferedReader
from typing import IO, Protocol

from harness.records import Split
from harness.sandbox.warden import Allowance, Ending


@dataclass(frozen=True)
class Launched:
    orders: IO[bytes]
    replies: BufferedReader
    log: IO[bytes]
    wait: Callable[[], Ending]
    abandon: Callable[[], object]
    """Stops the job early; `wait` must still follow."""


class Launcher(Protocol):
    def hand(self, split: Split) -> None: ...

    def launch(self, allowance: Allowance) -> AbstractContextManager[Launched]: ...

    def close(self) -> None: ...
