"""The [data] table of competition.toml."""

from pydantic import Field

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

    def files(self) -> list[str]:
        """Every table named here, as written."""
        names = (self.train, self.validation, self.test, self.solution, self.long)
        return [name for name in names if name]

    def reading(self, name: str) -> Reading:
        shared = {setting: getattr(self, setting) for setting in Reading.model_fields}
        own = self.file[name].model_dump(exclude_unset=True) if name in self.file else {}
        return Reading(**shared | own)
