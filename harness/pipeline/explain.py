"""`harness explain`: choose the entry, open the sandbox, and publish the page."""

from collections.abc import Callable
from pathlib import Path

from harness.analysis.explanation import Explanation
from harness.competition.config import read_competition
from harness.errors import InputError
from harness.pipeline.build_settings import parse_params, usable_entry
from harness.pipeline.one_entry import open_for_entry
from harness.records import Form
from harness.store.publish import publish


def explain_entry(
    folder: Path,
    typed: str,
    *,
    test: bool,
    params: str | None,
    trust_entries: bool,
    show: Callable[[int, int], None],
) -> tuple[Explanation, Path]:
    """The numbers, and where their page is."""
    competition = read_competition(folder)
    entry = usable_entry(competition, typed)
    if entry.form is Form.PREDICTIONS and not test:
        raise InputError(
            f"{entry.source} holds predictions for the test rows, and no model to fit or read.\n"
            "Explain the entry that made it or, if you have the test labels, add --test."
        )
    keywords = parse_params(params, entry)
    with open_for_entry(
        competition, entry, trust_entries=trust_entries, preload=["harness.worker.explain"]
    ) as (runner, data):
        # Imported here, while the sandbox warms up on another core.
        from harness.pipeline.explain_fits import explain_with
        from harness.reports.pages.explain import explain_pages

        explanation = explain_with(competition, data, entry, runner, keywords, test=test, show=show)
    pages = competition.folder / "reports" / f"explain-{entry.team}"
    publish(pages, explain_pages(explanation))
    return explanation, pages / "index.html"
