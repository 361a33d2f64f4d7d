"""The task "tune": search an entry's space on folds of the training rows."""

from contextlib import closing
from dataclasses import asdict

from harness.competition.folds import make_folds
from harness.worker.assignment import Assignment
from harness.worker.tuning.fitter import Fitter, Goal
from harness.worker.tuning.sampling import Sampler
from harness.worker.tuning.search import Search
from harness.worker.tuning.trial import Trial


def perform(assignment: Assignment) -> None:
    """Sends each trial as an event once it has ended. The caller picks the winner from those."""
    job, asked = assignment.job, assignment.job.arguments
    folds = make_folds(assignment.split, asked["folds"], job.seed)
    module = assignment.load()
    if not hasattr(module, "search_space"):
        return
    assignment.report(searching=True)
    assignment.stage("search_space")
    sampler = Sampler(module.search_space, job.seed, assignment.describe)
    goal = Goal(asked["rank_by"], asked["cutoff"], asked["fit_seconds"], asked["fit_memory_mb"])
    earlier = [Trial(**trial) for trial in asked["earlier"]]
    with closing(Fitter(assignment, module, folds, goal)) as fitter:
        for trial in Search(sampler, fitter, asked["trials"], earlier):
            assignment.event(asdict(trial))
