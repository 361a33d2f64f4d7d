"""The frozen records that pass from stage to stage. Importing them costs no heavy library."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

# Not lazy imports, which a dataclass sets off when it looks at its annotations.
if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

type Predictions = NDArray[np.float64]
"""The probability of the positive class, one value per row."""


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    INVALID = "invalid"
    TIMEOUT = "timeout"
    MEMORY = "memory"


class Form(StrEnum):
    """What an entry is once unpacked. A zip takes the form of what it holds."""

    PYTHON = "python"
    NOTEBOOK = "notebook"
    R = "r"
    PREDICTIONS = "predictions"


@dataclass(frozen=True)
class Split:
    """All that a model may see. Frames have a plain 0..n-1 index; labels are 0/1 int64."""

    X_train: pd.DataFrame
    y_train: pd.Series[int]
    X_test: pd.DataFrame
    """Shuffled, so that position says nothing. It has no rows where there is no test table."""
    target: str
    X_validation: pd.DataFrame | None = None
    y_validation: pd.Series[int] | None = None
    groups: NDArray[np.int64] | None = None
    """For grouped folds: each training row's group."""
    times: NDArray[np.int64] | None = None
    """For time-ordered folds: each training row's rank in time, equal for equal times."""

    @property
    def train_share(self) -> float:
        """The share of positives in the training rows: what the baseline predicts."""
        return float(self.y_train.mean())


@dataclass(frozen=True)
class Answers:
    """Test labels, in the order of `Split.X_test`. They never enter the sandbox.

    A row that is ignored or unlabelled is neither public nor private. Without a Usage column,
    every labelled row is public.
    """

    labels: NDArray[np.int64]
    public: NDArray[np.bool_]
    private: NDArray[np.bool_]
    groups: NDArray[np.int64] | None = None
    """Where rows are not independent, as with a patient's visits: each row's group."""


@dataclass(frozen=True)
class Entry:
    """A team's files as they were when read, so that what is hashed is what runs."""

    team: str
    source: str
    """The name of its file or folder in submissions/."""
    form: Form = Form.PYTHON
    main: str = ""
    """The key in `files` of the module, notebook, script or table."""
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """Content by relative POSIX path."""
    fault: str = ""
    """Why the entry cannot be run at all. That is the team's result, with status invalid."""

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.form}\0{self.main}\0{self.fault}".encode())
        for name, content in sorted(self.files.items()):
            digest.update(f"\0{name!a}\0{len(content)}\0".encode())
            digest.update(content)
        return digest.hexdigest()


@dataclass(frozen=True)
class Job:
    """One task for the worker to do with one entry, in a process of its own."""

    entry: Entry
    task: str
    """The module of harness.worker whose `perform` does the work."""
    seed: int
    seconds: float
    memory_mb: int
    arguments: Mapping[str, Any] = field(default_factory=dict)
    cores: int = 1


@dataclass(frozen=True)
class Run:
    """One attempt at a job. A failure is a Run too. All of it came from the team's process."""

    team: str
    status: Status
    message: str = ""
    """One line: the reason for a failure, or a note on a success."""
    traceback: str = ""
    """Cut to the team's own lines."""
    log: str = ""
    seconds: float = 0.0
    predictions: Mapping[str, Predictions] = field(default_factory=dict)
    """By the name of the rows asked for, such as "test". Checked for length and range."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """What `build` was called with."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the task reported, as JSON. It is kept when the job is stopped."""
    cut_short: bool = False
    """The search for `params` ran out of time."""
    circumstantial: bool = False
    """It failed in a way that a quieter or roomier machine might not repeat."""
    refit: bool = True
    """False for a file of predictions."""
