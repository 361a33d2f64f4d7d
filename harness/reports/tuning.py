"""What the tune command prints."""

from collections import Counter

from harness.analysis.search import Search
from harness.metrics import SCORE_WORDS
from harness.phrases import counted
from harness.reports.layout import paragraph, table
from harness.reports.text import printable


def search_text(search: Search) -> str:
    better = "higher" if search.rank_by == "auc" else "lower"
    score = f"{SCORE_WORDS[search.rank_by]} ({better} is better)"
    default = "failed" if search.default_score is None else search.default_score
    parts = [
        paragraph(
            f"{search.team}: {counted(len(search.attempts), 'trial')} on {search.folds} of "
            f"{counted(search.rows, 'training row')}."
        ),
        table([["default", default], ["tuned", search.tuned_score]], ["", score], floats=".5f"),
        *map(paragraph, _remarks(search)),
    ]
    if search.best_number is None:
        parts.append("No trial beat the defaults of build. Keep them.")
    else:
        parts.append(
            f"The best is trial {search.best_number}. Make these the defaults of build:\n\n"
            f"    {printable(search.line)}"
        )
    return "\n\n".join(parts)


def _remarks(search: Search) -> list[str]:
    remarks = []
    states = Counter(attempt.state for attempt in search.attempts)
    if states["stopped"]:
        remarks.append(
            f"Stopped early, for trailing the best: {counted(states['stopped'], 'trial')}."
        )
    if first := next((attempt for attempt in search.attempts if attempt.state == "failed"), None):
        remarks.append(
            f"Failed: {counted(states['failed'], 'trial')}. Trial {first.number}: {first.message}"
        )
    shares = [f"{of.name} {of.importance:.0%}" for of in search.parameters if of.importance]
    if shares and len(search.parameters) > 1:
        remarks.append(f"What mattered most: {', '.join(shares[:5])}.")
    if search.cut_short:
        remarks.append(
            "The search was cut short by the time limit, seconds under [tuning]. "
            "Run the command again to go on."
        )
    return remarks
