"""harness init"""

from pathlib import Path
from typing import Annotated, Any

import typer

lazy from harness.pipeline.init import init_competition
lazy from harness.reports.setup import init_text


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


Text = str | None
Texts = list[str] | None


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    example: Annotated[bool, typer.Option("--example", help="Copy the built-in example.")] = False,
    train: Annotated[Text, _option("FILE", "The training table. Any FILE may be a URL.")] = None,
    test: Annotated[Text, _option("FILE", "The test table.")] = None,
    validation: Annotated[Text, _option("FILE", "A validation table for the teams.")] = None,
    solution: Annotated[Text, _option("FILE", "Ids and labels, if --test has no labels.")] = None,
    data: Annotated[Text, _option("FILE", "One table, to be divided by --split.")] = None,
    split: Annotated[
        Text, _option("SHARES", "Train/test or train/validation/test: 60/20/20.")
    ] = None,
    group: Annotated[
        Text, _option("COLUMN", "Rows with one value here, as a patient's visits, stay together.")
    ] = None,
    no_stratify: Annotated[
        bool, typer.Option("--no-stratify", help="Draw rows without regard to their class.")
    ] = False,
    private: Annotated[
        float | None, _option("SHARE", "The share of test rows that only `run --final` scores.")
    ] = None,
    seed: Annotated[
        int | None, _option("N", "Draw scikit-learn's rows for this seed, and seed the models.")
    ] = None,
    title: Annotated[Text, _option("TEXT", "Default: the folder's name.")] = None,
    target: Annotated[Text, _option("COLUMN", "The column to predict.")] = None,
    positive: Annotated[Texts, _option("VALUE", "The positive class. Repeatable.")] = None,
    negative: Annotated[
        Texts, _option("VALUE", 'The negative class, or "rest". Repeatable.')
    ] = None,
    unlabelled: Annotated[
        Texts, _option("VALUE", "A target that means unknown. Repeatable.")
    ] = None,
    id: Annotated[Text, _option("COLUMN", "The column that names each row.")] = None,
    drop: Annotated[Texts, _option("COLUMN", "A column to keep from entries. Repeatable.")] = None,
    long: Annotated[Text, _option("FILE", "A long table of (id, code, count) rows.")] = None,
    long_id: Annotated[Text, _option("COLUMN", "The long table's id.")] = None,
    long_code: Annotated[Text, _option("COLUMN", "The long table's code.")] = None,
    long_count: Annotated[Text, _option("COLUMN", "The long table's count.")] = None,
    encoding: Annotated[Text, _option("NAME", "The files' encoding, such as cp1252.")] = None,
    separator: Annotated[Text, _option("CHARACTER", "What stands between cells.")] = None,
    decimal: Annotated[Text, _option(".|,", "The decimal mark.")] = None,
    dates: Annotated[Text, _option("ORDER", "day-first or month-first.")] = None,
    sheet: Annotated[Text, _option("NAME", "The sheet of a workbook.")] = None,
    header_row: Annotated[int | None, _option("N", "The header's row, from 1; 0 if none.")] = None,
    columns: Annotated[Texts, _option("NAME", "The columns' names, in order. Repeatable.")] = None,
    missing: Annotated[
        Texts, _option("VALUE", "A spelling of a missing value. Repeatable.")
    ] = None,
    text: Annotated[Texts, _option("COLUMN", "A column that stays text. Repeatable.")] = None,
    numbers: Annotated[Texts, _option("COLUMN", "A column read as numbers. Repeatable.")] = None,
    file: Annotated[
        Texts, _option("TABLE.SETTING=VALUE", "For one table: test.header_row=3. Repeatable.")
    ] = None,
) -> None:
    """Make a competition from fixed splits, from one table, or from the example.

    \b
      harness init DIR --train FILE --test FILE --target COLUMN
      harness init DIR --data FILE --split 60/20/20 --target COLUMN
      harness init DIR --example
    """
    given = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in context.params.items()
        if name != "folder" and value is not False and value not in (None, (), [])
    }
    print(init_text(init_competition(folder, given), example=example))
