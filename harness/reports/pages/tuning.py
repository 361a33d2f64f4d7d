"""The page of `harness tune`."""

from harness.analysis.search import Search
from harness.metrics import SCORE_WORDS
from harness.reports.pages.frame import assets, render
from harness.reports.pages.numbers import compact

MOST_CHARTED = 12
"""Parameters that get a chart of their own."""


def tuning_pages(search: Search) -> dict[str, bytes]:
    page = render(
        "tuning.html",
        title=f"{search.team}, tuned",
        search=search,
        charted=search.parameters[:MOST_CHARTED],
        data={
            "word": SCORE_WORDS[search.rank_by],
            "higher_is_better": search.rank_by == "auc",
            "default_score": compact(search.default_score),
            "best_number": search.best_number,
            "attempts": compact([one for one in search.attempts if one.score is not None]),
            "parameters": compact(search.parameters),
        },
    )
    return {"index.html": page} | assets("tuning.js")
