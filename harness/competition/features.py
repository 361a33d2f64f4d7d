"""The columns that models get: the same names, order and types in every table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError, did_you_mean
from harness.phrases import quoted, quoted_list
from harness.tables.cells import Cells
from harness.tables.columns import Kind, convert, infer_kind, narrow, stated_kinds
from harness.tables.names import match_columns
from harness.tables.threads import for_each
from harness.tables.values import Column

Columns = dict[str, Any]
"""NumPy or pandas arrays by name, with the rows in their file's order."""


@dataclass(frozen=True)
class Feature:
    kind: Kind | None
    stated: bool
    model: Column
    """Its cells in the table that set its type."""


def type_features(
    tables: Sequence[Cells], names: Sequence[str]
) -> tuple[dict[str, Feature], list[Columns]]:
    """`tables` begins with the training table."""
    spellings = [_locate(cells, names, tables[0].origin.name) for cells in tables]
    stated = stated_kinds(tables[0])

    def typed(name: str) -> tuple[Feature, list[Any]]:
        columns = [Column(cells, own[name]) for cells, own in zip(tables, spellings, strict=True)]
        model, kind = columns[0], stated.get(columns[0].name)
        for column in columns if kind is None else ():
            if kind := infer_kind(column):
                model = column
                break
        # A fresh Column, so that the views made on the way are not kept alive.
        feature = Feature(kind, columns[0].name in stated, Column(model.cells, model.name))
        values = [
            convert(model, kind, stated=feature.stated)
            if column is model
            else _follow(feature, column.cells, column.name)
            for column in columns
        ]
        return feature, narrow(values)

    done = dict(zip(names, for_each(typed, names, sum(map(len, tables))), strict=True))
    return (
        {name: feature for name, (feature, _) in done.items()},
        [{name: parts[at] for name, (_, parts) in done.items()} for at in range(len(tables))],
    )


def follow_features(features: Mapping[str, Feature], cells: Cells, train_name: str) -> Columns:
    """The features of new rows. Numbers are float64."""
    own = _locate(cells, features, train_name)
    return {name: _follow(feature, cells, own[name]) for name, feature in features.items()}


def _follow(feature: Feature, cells: Cells, name: str) -> Any:
    model = Column(feature.model.cells, feature.model.name)
    return convert(Column(cells, name, model), feature.kind, stated=feature.stated)


def _locate(cells: Cells, names: Collection[str], train_name: str) -> dict[str, str]:
    found = match_columns(cells.columns, names)
    if absent := [name for name in names if name not in found]:
        spare = set(cells.columns).difference(found.values())
        raise InputError(
            f"{cells.origin.name} has no column {quoted_list(absent)}, which {train_name} has."
            f"{did_you_mean(absent[0], sorted(spare))}\n"
            f"Add {'them' if absent[1:] else 'it'}, or set drop = [{quoted(absent[0])}"
            f"{', ...' * bool(absent[1:])}] under [data] in competition.toml (init: --drop)."
        )
    return found
