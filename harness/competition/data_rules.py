"""The [data] table of competition.toml."""

from harness.competition.section import Section

Label = str | bool | int | float


class DataRules(Section):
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

    def files(self) -> list[str]:
        """Every table named here, as written."""
        return [name for name in (self.train, self.validation, self.test, self.solution) if name]
