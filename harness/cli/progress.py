"""A progress bar, drawn only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

lazy from rich import progress
lazy from rich.console import Console


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `show(done, total)`. The bar appears at its first call."""
    with ExitStack() as stack:

        @cache
        def start() -> Callable[..., None]:
            bar = progress.Progress(
                progress.TextColumn(label, markup=False),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
            )
            task = stack.enter_context(bar).add_task(label)
            return lambda done, total: bar.update(task, completed=done, total=total)

        def show(done: int, total: int) -> None:
            if sys.stderr.isatty():
                start()(done, total)

        yield show
