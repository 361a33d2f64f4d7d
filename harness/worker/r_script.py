"""Runs an R entry, as a child of the worker, so that the same sandbox and limits bind it."""

import os
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.entries.probabilities import probability_fault
from harness.records import Predictions, Status
from harness.worker.assignment import Assignment, Refusal


def fit_predict(
    assignment: Assignment, X: pd.DataFrame, y: pd.Series[int], new_rows: pd.DataFrame
) -> Predictions:
    """What the script's fit_predict returns for `new_rows`. The caller checks its length."""
    job = assignment.job
    rscript = shutil.which("Rscript")
    if rscript is None:
        raise Refusal(
            Status.FAILED,
            f"{job.entry.main} needs R, which is not installed here: there is no Rscript on PATH.",
        )
    assignment.stage("fit_predict")
    with tempfile.TemporaryDirectory() as name:
        exchange = Path(name)
        with (exchange / "rows").open("wb") as file:
            _write_rows(file, X, y, assignment.split.target, new_rows)
        driver = exchange / "driver.R"
        driver.write_bytes(files("harness.worker").joinpath("r_script.R").read_bytes())
        # R's seeds are signed 32-bit integers.
        seed = str(job.seed % 2**31)
        done = subprocess.run(
            [rscript, "--vanilla", driver],
            cwd=assignment.folder,
            env=os.environ
            | {"LC_ALL": "C.UTF-8", "TZ": "UTC", "HARNESS_EXCHANGE": name}
            | {"HARNESS_SCRIPT": job.entry.main, "HARNESS_SEED": seed},
            stdin=subprocess.DEVNULL,
        )
        if (exchange / "fault").exists():
            status, _, message = (exchange / "fault").read_text("utf-8", "replace").partition("\n")
            if status == Status.MEMORY:
                raise MemoryError(message)
            raise Refusal(Status(status), " ".join(message.split()))
        if not (exchange / "probabilities").exists():
            code = done.returncode
            ending = f"was killed by signal {-code}" if code < 0 else f"quit with status {code}"
            raise Refusal(
                Status.FAILED, f"{job.entry.main}: R {ending} before fit_predict returned."
            )
        values = np.fromfile(exchange / "probabilities", np.float64)
    if len(values) == len(new_rows) and (fault := probability_fault(values, len(new_rows))):
        advice = (
            "predict gives NA for a row with a missing value, so fill those in first"
            if np.isnan(values).any()
            else 'predict on a glm needs type = "response"'
        )
        raise Refusal(Status.INVALID, f"fit_predict: {fault}. In R, {advice}.")
    return values


def _write_rows(
    file: BinaryIO, X: pd.DataFrame, y: pd.Series[int], target: str, new_rows: pd.DataFrame
) -> None:
    """Raw columns, since text would round floats and leave R to guess types a second time."""
    _write_integers(file, [len(X), len(new_rows), X.shape[1]])
    _write_texts(file, [*map(str, X.columns), target])
    _write_integers(file, y)
    for name in X.columns:
        _write_column(file, pd.concat([X[name], new_rows[name]], ignore_index=True))


def _write_column(file: BinaryIO, column: pd.Series[Any]) -> None:
    if pd.api.types.is_datetime64_any_dtype(column):
        moments = pd.DatetimeIndex(pd.to_datetime(column, utc=True))
        seconds = np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())
        whole_days = not np.any(seconds[~np.isnan(seconds)] % 86400)
        _write_texts(file, ["date" if whole_days else "time"])
        file.write(seconds.tobytes())
    elif pd.api.types.is_numeric_dtype(column):
        _write_texts(file, ["logical" if pd.api.types.is_bool_dtype(column) else "number"])
        file.write(column.astype(np.float64).to_numpy().tobytes())
    else:
        levels = sorted(column.dropna().unique(), key=lambda level: (level.casefold(), level))
        _write_texts(file, ["factor"])
        _write_integers(file, [len(levels)])
        _write_texts(file, levels)
        _write_integers(file, pd.Index(levels).get_indexer(pd.Index(column)) + 1)


def _write_integers(file: BinaryIO, values: ArrayLike) -> None:
    file.write(np.asarray(values, np.int32).tobytes())


def _write_texts(file: BinaryIO, texts: list[str]) -> None:
    encoded = [text.replace("\0", "").encode() for text in texts]
    _write_integers(file, [len(text) for text in encoded])
    file.write(b"".join(encoded))
