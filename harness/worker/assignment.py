"""What a task is given inside the sandbox, and its line back to the harness."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np

from harness.records import Form, Job, Predictions, Split, Status
from harness.worker import failures
from harness.worker.modules import import_model, prefer_helpers
lazy from harness.worker.notebook.load import load_notebook


class Refusal(Exception):
    """Ends the job with a plain message in place of a traceback."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass
class Assignment:
    job: Job
    split: Split
    folder: Path
    """Holds a private copy of the entry's files."""
    channel: BinaryIO
    current_stage: str = "import"
    build_place: str = ""
    """Where `build` is defined: the team's nearest line when a library's model raises."""

    def load(self) -> ModuleType:
        return self._module

    @cached_property
    def _module(self) -> ModuleType:
        entry = self.job.entry
        path = self.folder / entry.main
        self.stage("import")
        # A lone file has no helpers, and one called xgboost.py must not hide the library.
        if len(entry.files) > 1:
            prefer_helpers(path)
        module = load_notebook(path) if entry.form is Form.NOTEBOOK else import_model(path)
        build = getattr(module, "build", None)
        if not callable(build):
            raise Refusal(
                Status.FAILED,
                f"{entry.main}, in import: there is no function build. "
                "Define build() to return an unfitted model.",
            )
        self.build_place = failures.definition_place(build, self.folder)
        return module

    def stage(self, name: str) -> None:
        if name != self.current_stage:
            self.current_stage = name
            self.send({"stage": name})

    def report(self, **values: Any) -> None:
        self.send({"values": values})

    def event(self, event: Mapping[str, Any]) -> None:
        self.send({"event": event})

    def predictions(self, name: str, values: Predictions) -> None:
        self.send({"predictions": name, "rows": len(values)}, np.asarray(values, "<f8").tobytes())

    def describe(self, error: BaseException) -> str:
        if isinstance(error, Refusal):
            return failures.repeatable(error.message, self.folder)
        place = failures.team_place(error, self.folder) or self.build_place or self.job.entry.main
        cause = failures.cause(error, self.job, self.split.target)
        return failures.repeatable(f"{place}, in {self.current_stage}: {cause}", self.folder)

    def send(self, header: Mapping[str, Any], payload: bytes = b"") -> None:
        """One line of JSON, then any raw numbers. harness.sandbox.replies reads them."""
        self.channel.write(json.dumps(header).encode() + b"\n" + payload)
        self.channel.flush()
