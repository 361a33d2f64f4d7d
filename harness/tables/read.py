"""The one table reader."""

import io
from pathlib import Path

import pandas as pd

from harness.tables.reading import Reading


def read_table(
    source: Path | bytes, name: str, reading: Reading | None = None, *, as_text: bool = False
) -> pd.DataFrame:
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    if as_text:
        return pd.read_csv(file, dtype=str, keep_default_na=False)
    return pd.read_csv(file)
