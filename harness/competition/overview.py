"""What init and kit tell about the folder that they made."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from harness.competition.leaks import named_like_ids
from harness.competition.loading import Data


@dataclass(frozen=True)
class Part:
    name: str
    rows: int
    positives: int | None = None
    """None where the rows have no labels."""


@dataclass(frozen=True)
class Overview:
    folder: Path
    target: str
    positive: str
    negative: str
    parts: list[Part]
    features: dict[str, list[str]]
    """Their names, by kind."""
    likely_id: str | None
    """A feature that seems only to name the rows."""
    leaks: list[str]


def make_overview(folder: Path, data: Data, leaks: list[str]) -> Overview:
    return Overview(
        folder,
        data.spelled["target"],
        data.positive_name,
        data.negative_name,
        [part for part in _parts(data) if part.rows],
        _features(data.split.X_train),
        None if data.has_ids else _likely_id(data.plain(data.split.X_train)),
        leaks,
    )


def _parts(data: Data) -> list[Part]:
    split, answers = data.split, data.answers
    labelled = {"train": split.y_train.to_numpy()}
    if split.y_validation is not None:
        labelled["validation"] = split.y_validation.to_numpy()
    if answers is not None and answers.private.any():
        labelled["test, public"] = answers.labels[answers.public]
        labelled["test, private"] = answers.labels[answers.private]
    elif answers is not None:
        labelled["test"] = answers.labels[answers.public]
    scored = 0 if answers is None else np.count_nonzero(answers.public | answers.private)
    return [
        *(Part(name, len(labels), int(labels.sum())) for name, labels in labelled.items()),
        Part("test, not scored" if answers else "test", len(split.X_test) - int(scored)),
        Part("unlabelled", len(data.X_unlabelled)),
    ]


def _likely_id(features: pd.DataFrame) -> str | None:
    return next((name for name in named_like_ids(features) if features[name].is_unique), None)


def _features(features: pd.DataFrame) -> dict[str, list[str]]:
    by_kind: dict[str, list[str]] = {}
    for name, dtype in features.dtypes.items():
        kind = {"O": "text", "M": "dates"}.get(dtype.kind, "numbers")
        kind = "counts" if isinstance(dtype, pd.SparseDtype) else kind
        by_kind.setdefault(kind, []).append(str(name))
    return by_kind
