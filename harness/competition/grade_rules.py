"""The [grades] table of competition.toml."""

from harness.competition.section import Section


class GradeRules(Section):
    aliases: bool = False
