"""What `harness similar` shows: the pairs, and the evidence for each."""

from dataclasses import dataclass

from harness.courses.gradebooks import spreadsheet
from harness.courses.similar_code import CodeComparison, CodeMatch, Passage
from harness.courses.similar_predictions import Agreements, PredictionMatch
from harness.phrases import counted, listed
from harness.reports.layout import paragraph, table
from harness.reports.text import printable

PAIRS_ON_SCREEN = 30
PAIRS_WITH_LINES = 200

_CAUTION = (
    "A match is a reason to read both entries. It does not show who copied, or that anyone did."
)


@dataclass(frozen=True)
class Pair:
    teams: tuple[str, str]
    code: CodeMatch | None
    predictions: PredictionMatch | None


@dataclass(frozen=True)
class Similarity:
    entries: int
    pairs: list[Pair]
    agreements: Agreements
    unscored: int | None
    """How many entries had no predictions to compare; None where none were run."""


def join_matches(
    entries: int, code: list[CodeMatch], agreements: Agreements, unscored: int | None
) -> Similarity:
    alike = {match.teams: match for match in agreements.matches}
    pairs = [Pair(match.teams, match, alike.pop(match.teams, None)) for match in code]
    pairs += [Pair(match.teams, None, match) for match in alike.values()]
    return Similarity(entries, pairs, agreements, unscored)


def summary_text(found: Similarity, most: int | None = PAIRS_ON_SCREEN) -> str:
    compared = "code" if found.unscored is None else "code and predictions"
    blocks = [
        f"Compared the {compared} of {counted(found.entries, 'entry', 'entries')}: "
        f"{counted(len(found.pairs), 'pair')} to look at."
    ]
    if found.pairs:
        rows = [[*pair.teams, _code(pair), _predictions(pair)] for pair in found.pairs[:most]]
        blocks.append(table(rows, ["team", "team", "own code shared", "predictions"]))
        if len(rows) < len(found.pairs):
            blocks.append(f"The other {len(found.pairs) - len(rows):,} are in the report.")
        blocks.append(_CAUTION)
    if excused := found.agreements.excused_pairs:
        blocks.append(
            f"Not counted: {counted(excused, 'pair')} whose predictions agree "
            "because both fit an obvious model."
        )
    if same := found.agreements.identical_files[:most]:
        names = "; ".join(listed(teams, most or len(teams)) for teams in same)
        blocks.append(paragraph(f"Among those, identical files with no code to check: {names}."))
    if found.unscored:
        blocks.append(f"{counted(found.unscored, 'entry', 'entries')} gave no predictions.")
    return "\n\n".join(blocks)


def similarity_files(found: Similarity, comparison: CodeComparison) -> dict[str, bytes]:
    blocks = [summary_text(found, most=None)]
    for pair in found.pairs[:PAIRS_WITH_LINES]:
        if pair.code:
            blocks.append(printable(f"=== {pair.teams[0]} and {pair.teams[1]} ==="))
            for team, other in (pair.teams, pair.teams[::-1]):
                blocks += [_passage(team, part) for part in comparison.passages(team, other)]
    for excuse, teams in found.agreements.excused.items():
        blocks.append(paragraph(f"Not counted ({excuse}): {', '.join(teams)}.", "  "))
    header = ["team_a", "team_b", "share_a", "share_b", "correlation", "largest_difference"]
    rows = [
        [
            *pair.teams,
            *(pair.code.shares if pair.code else (None, None)),
            pair.predictions and pair.predictions.correlation,
            pair.predictions and pair.predictions.largest_difference,
        ]
        for pair in found.pairs
    ]
    return {
        "report.txt": ("\n\n".join(blocks) + "\n").encode(),
        "pairs.csv": spreadsheet([header, *rows]),
    }


def _code(pair: Pair) -> str:
    return " and ".join(f"{share:.0%}" for share in pair.code.shares) if pair.code else ""


def _predictions(pair: Pair) -> str:
    if (match := pair.predictions) is None:
        return ""
    if match.largest_difference == 0:
        return "identical"
    return f"r = {match.correlation:.5f}, at most {match.largest_difference:.2g} apart"


def _passage(team: str, passage: Passage) -> str:
    lines = (
        f"{number:5} | {printable(line.expandtabs()[:200])}"
        for number, line in enumerate(passage.lines, passage.first_line)
    )
    return "\n".join([printable(f"{team}: {passage.place}"), *lines])
