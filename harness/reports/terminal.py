"""The leaderboard for a terminal."""

from harness.metrics import SCORE_WORDS, ScoreName
from harness.phrases import listed
from harness.reports import wording
from harness.reports.layout import fits, paragraph, table
from harness.scoring.leaderboard import HEADLINE_SCORES, Baseline, Leaderboard

_HEADERS: dict[ScoreName, str] = {
    "log_loss": "Log-loss",
    "error": "Error",
    "auc": "AUC",
    "brier": "Brier",
    "balanced_error": "Bal.err",
}


def leaderboard_text(leaderboard: Leaderboard) -> str:
    leaderboard = leaderboard.shown()
    ranking, left_out = _ranking(leaderboard)
    legend = wording.legend(leaderboard)
    if left_out:
        legend.append(f"Left out for room, but in the files: {listed(left_out)}.")
    failures = [f"{one.team} ({one.status}): {one.message}" for one in leaderboard.failed]
    blocks = [
        _paragraphs([leaderboard.title, *wording.rules(leaderboard)]),
        ranking,
        _paragraphs(wording.verdicts(leaderboard), indent="  "),
        _paragraphs(legend, indent="  "),
        _section("Notes", wording.notes(leaderboard)),
        _section("Not scored", failures),
    ]
    return "\n\n".join(filter(None, blocks))


def _ranking(board: Leaderboard) -> tuple[str, list[str]]:
    """The table, and the scores that gave way so that long names could stay on one line."""
    names = list(SCORE_WORDS)
    spare = [name for name in names if name not in (*HEADLINE_SCORES, "auc", board.rank_by)]
    rows, headers = _cells(board, names)
    while spare and not fits(rows, headers):
        names.remove(spare.pop())
        rows, headers = _cells(board, names)
    return table(rows, headers), [word for name, word in SCORE_WORDS.items() if name not in names]


def _cells(board: Leaderboard, names: list[ScoreName]) -> tuple[list[list[str]], list[str]]:
    rows = []
    for line in board.lines():
        row = [*wording.rank_cells(board, line).items(), ("Team", wording.line_name(line))]
        for name in names:
            row.append((_HEADERS[name], wording.score_text(board, line.score, name)))
            if name in HEADLINE_SCORES:
                gain = None if isinstance(line, Baseline) else line.gains[name]
                text = gain and f"{wording.gain_text(board, gain.value)}{wording.gain_mark(gain):2}"
                row.append(("Gain  ", text or ""))
        rows.append(row)
    return [[cell for _, cell in row] for row in rows], [header for header, _ in rows[0]]


def _paragraphs(sentences: list[str], indent: str = "") -> str:
    return "\n".join(paragraph(sentence, indent) for sentence in sentences)


def _section(title: str, items: list[str]) -> str:
    lines = _paragraphs([f"  {item}" for item in items], indent="    ")
    return lines and f"{title}:\n{lines}"
