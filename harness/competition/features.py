"""The columns that models get: the same names, order and types in every table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.competition.blocks import Blocks, stack
from harness.errors import InputError, did_you_mean
from harness.phrases import quoted, quoted_list
from harness.tables.cells import Cells
from harness.tables.columns import Kind, convert, infer_kind, narrow, stated_kinds
from harness.tables.memory import replacing
from harness.tables.names import match_columns
from harness.tables.threads import in_turn
from harness.tables.values import Column


@dataclass(frozen=True)
class Feature:
    kind: Kind | None
    stated: bool
    table: Cells
    name: str
    """The table that set its type, and its name there."""


def type_features(
    tables: Sequence[Cells], names: Sequence[str]
) -> tuple[dict[str, Feature], list[Blocks]]:
    """`tables` begins with the training table. They keep only the text of these columns."""
    spellings = [_locate(cells, names, tables[0].origin.name) for cells in tables]
    stated = stated_kinds(tables[0])

    features = {}

    def typed(name: str) -> list[Any]:
        columns = [Column(cells, own[name]) for cells, own in zip(tables, spellings, strict=True)]
        model, kind = columns[0], stated.get(columns[0].name)
        for column in columns if kind is None else ():
            if kind := infer_kind(column):
                model = column
                break
        feature = Feature(kind, columns[0].name in stated, model.cells, model.name)
        values = [
            convert(model, kind, stated=feature.stated)
            if column is model
            else _follow(feature, column.cells, column.name)
            for column in columns
        ]
        features[name] = feature
        values = narrow(values)
        for column, own in zip(columns, values, strict=True):
            column.cells.forget_parsed(column.name, own)
        return values

    sizes = list(map(len, tables))
    blocks = stack(names, sizes, replacing(typed, names, sum(sizes)))
    return {name: features[name] for name in names}, blocks


def follow_features(
    features: Mapping[str, Feature], trained: Blocks, cells: Cells, train_name: str
) -> Blocks:
    """The features of new rows. Whole numbers with a gap or a fraction among them are floats."""
    own = _locate(cells, features, train_name)
    dtypes = dict(zip(trained.names, (values.dtype for values in trained.arrays()), strict=True))

    def typed(name: str) -> list[Any]:
        values = [_follow(features[name], cells, own[name])]
        return narrow(values) if dtypes[name].kind == "i" else values

    return stack(trained.names, [len(cells)], in_turn(typed, trained.names, len(cells)))[0]


def _follow(feature: Feature, cells: Cells, name: str) -> Any:
    model = Column(feature.table, feature.name)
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
