"""The [live] table of competition.toml."""

from harness.competition.section import Section


class LiveRules(Section):
    upload_mb: int = 50
