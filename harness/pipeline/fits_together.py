"""One entry's several fits, side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.pipeline.fitting import require_ok
from harness.records import Job, Run, Status
from harness.sandbox.runner import Runner, in_parallel


def run_together(
    jobs: Sequence[Job], runner: Runner, show: Callable[[int, int], None]
) -> list[Run]:
    """Raises for the first job that fails, without waiting out the same fault in every fold."""
    runs: dict[int, Run] = {}
    show(0, len(jobs))

    def attempt(place: int) -> None:
        if all(run.status is Status.OK for run in list(runs.values())):
            runs[place] = runner.run(jobs[place])

    for _ in in_parallel(runner, attempt, range(len(jobs))):
        show(len(runs), len(jobs))
    for place, run in sorted(runs.items()):
        in_fold = jobs[place].arguments["train_rows"] is not None
        suffix = " (only in cross-validation, on part of the training rows)" if in_fold else ""
        require_ok(replace(run, message=run.message + suffix))
    return [run for _, run in sorted(runs.items())]
