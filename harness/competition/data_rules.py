"""The [data] table of competition.toml."""

from typing import Self

from pydantic import Field, model_validator

from harness.competition.section import Section
from harness.tables.reading import Reading

Label = str | bool | int | float


class DataRules(Section, Reading):
    train: str
    test: str | None = None
    target: str
    positive: Label | list[Label] | None = None
    negative: Label | list[Label] | None = None
    unlabelled: tuple[Label, ...] = ()
    id: str | None = None
    drop: tuple[str, ...] = ()
    validation: str | None = None
    solution: str | None = None
    long: str | None = None
    """A table of (id, code, count) rows."""
    long_id: str | None = None
    long_code: str | None = None
    long_count: str | None = None
    file: dict[str, Reading] = Field(default_factory=dict)
    """Reading settings for one file alone, by its path as written above."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.solution and not self.test:
            raise ValueError("A solution labels a test table: set test as well.")
        if not self.long and (self.long_id or self.long_code or self.long_count):
            raise ValueError("long_id, long_code and long_count describe a table: set long.")
        if self.id == self.target:
            raise ValueError("The id and the target must be different columns.")
        return self

    def files(self) -> list[str]:
        """Every table named here, as written."""
        names = (self.train, self.validation, self.test, self.solution, self.long)
        return [name for name in names if name]

    def reading(self, name: str) -> Reading:
        settings = {setting: getattr(self, setting) for setting in Reading.model_fields}
        if name not in (self.train, self.validation, self.test):
            # These describe the tables of features. Any other file has its own header.
            settings |= {"sheet": None, "header_row": None, "columns": ()}
        if name in self.file:
            own = self.file[name]
            settings |= {setting: getattr(own, setting) for setting in own.model_fields_set}
        return Reading.model_construct(**settings)
