"""Write a commented competition.toml."""

import json
from collections.abc import Mapping
from typing import Any

from harness.competition.rules import Rules

_COMMENTS = {
    "seed": "fixes every model's randomness and the folds",
    "data.positive": "the class whose probability entries predict",
    "data.negative": 'a value, a list, or "rest"',
    "data.unlabelled": "such rows are neither trained on nor scored",
    "data.id": "unique, and never a feature",
    "data.drop": "columns that entries do not get",
    "data.solution": "the test rows' labels",
    "data.long": "rows of id, code and count",
    "data.text": "columns that stay text, whatever they look like",
    "scoring.rank_by": "log_loss, error, auc, brier or balanced_error",
    "scoring.cutoff": 'from 0 to 1, or "prevalence": the share of positives in train',
    "limits.seconds": "for one entry to load, fit and predict",
    "limits.memory_mb": "for all of one entry's processes",
    "tuning.trials": "above 0, every entry with a search_space is tuned",
    "tuning.seconds": "for one entry's whole search",
    "tuning.group": "rows with one value here stay in one fold",
    "tuning.time": "folds follow this column's order",
}
_FIRST_IN_DATA = ("train", "validation", "test", "solution", "target")


def rules_text(rules: Rules) -> str:
    """The rules of data, scoring, limits and tuning; defaults are spelled out but for [data]."""
    data = rules.data.model_dump(exclude_defaults=True)
    data.pop("file", None)
    by_file = {path: own.model_dump(exclude_unset=True) for path, own in rules.data.file.items()}
    ordered = {name: data[name] for name in _FIRST_IN_DATA if name in data} | data
    tables = {
        "": {"format": rules.format, "title": rules.title, "seed": rules.seed},
        "data": {**ordered, "drop": rules.data.drop},
        **{f"data.file.{_toml(name)}": own for name, own in by_file.items() if own},
        "scoring": rules.scoring.model_dump(exclude_none=True),
        "limits": rules.limits.model_dump(exclude_none=True),
        "tuning": rules.tuning.model_dump(exclude_none=True),
    }
    return "\n".join(_table(name, settings) for name, settings in tables.items())


def _toml(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # JSON spells these values as TOML does, except that TOML wants this one character escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _table(table: str, settings: Mapping[str, Any]) -> str:
    lines = [f"[{table}]"] if table else []
    for name, value in settings.items():
        line = f"{name} = {_toml(value)}"
        comment = _COMMENTS.get(f"{table}.{name}".lstrip("."))
        lines.append(f"{line:<24}  # {comment}" if comment else line)
    return "".join(f"{line}\n" for line in lines)
