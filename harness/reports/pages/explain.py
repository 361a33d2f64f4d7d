"""The page of `harness explain`."""

from harness.analysis.explanation import Explanation
from harness.models.summary import INTERCEPT, Coefficient
from harness.reports.pages.frame import assets, render
from harness.reports.pages.numbers import compact

MOST_CHARTED = 30
"""Terms or columns in one chart. The tables list them all."""


def explain_pages(explanation: Explanation) -> dict[str, bytes]:
    coefficients = explanation.logistic.coefficients if explanation.logistic else ()
    terms = [term for term in coefficients if term.name != INTERCEPT]
    drawable = [term for term in terms if term.odds_ratio]
    strongest = sorted(drawable, key=_strength, reverse=True)[:MOST_CHARTED]
    page = render(
        "explain.html",
        title=f"{explanation.team}, explained",
        it=explanation,
        term_count=len(terms),
        data={
            "cutoff": explanation.cutoff,
            "splits": [
                {"name": split.name, "error": split.error, "curves": compact(split.curves)}
                for split in explanation.splits
            ],
            "terms": compact(sorted(strongest, key=lambda term: -term.estimate)),
            "importances": compact(explanation.importances[:MOST_CHARTED]),
        },
    )
    return {"index.html": page} | assets("curves.js", "explain.js")


def _strength(term: Coefficient) -> tuple[float, float]:
    return abs(term.z or 0), abs(term.estimate)
