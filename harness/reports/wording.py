"""What a leaderboard says in words, the same on the terminal and in files.

The sentences hold users' text as typed: whoever shows them must keep it text.
"""

from itertools import pairwise

from harness.metrics import SCORE_WORDS, ScoreName
from harness.phrases import counted, listed
from harness.scoring.leaderboard import Baseline, Blend, Gain, Leaderboard, Score, Standing

RANGE_HELP = (
    "Range: the ranks that a team could have on other rows like these. We are 95% sure that every "
    "team's true rank lies in its range."
)
GAIN_HELP = (
    "Gain: how much lower than the baseline's a score is. ** clearly beats the baseline; "
    "* beats it here, but that may be luck."
)
TRUSTED = (
    "Entries ran without a sandbox (as with --trust-entries), so nothing kept them from the test "
    "labels."
)


def decimals(board: Leaderboard) -> int:
    return 4 if board.decimals is None else board.decimals


def score_text(board: Leaderboard, score: Score | None, name: ScoreName) -> str:
    value = score.value(name) if score else None
    return "" if value is None else f"{value:.{decimals(board)}f}"


def gain_text(board: Leaderboard, value: float) -> str:
    return f"{value:+z.{decimals(board)}f}"


def gain_mark(gain: Gain) -> str:
    return "**" if gain.clear else "*" if gain.beats else ""


def interval_text(board: Leaderboard, gain: Gain) -> str:
    return f"{gain_text(board, gain.low)} to {gain_text(board, gain.high)}"


def line_name(line: Standing | Baseline | Blend) -> str:
    if isinstance(line, Standing):
        return line.team
    return "(baseline)" if isinstance(line, Baseline) else "(class blend)"


def rank_cells(board: Leaderboard, line: Standing | Baseline | Blend) -> dict[str, str]:
    """The cells before the team's name, by header."""
    cells = {"Rank": "", "Range": ""} | ({"Move": ""} if board.scored == "private" else {})
    if isinstance(line, Standing):
        alone = line.rank_low == line.rank_high
        cells["Rank"] = str(line.rank)
        cells["Range"] = str(line.rank_low) if alone else f"{line.rank_low}-{line.rank_high}"
        if line.move is not None:
            cells["Move"] = f"{line.move:+}" if line.move else "0"
    return cells


def scored_rows(board: Leaderboard) -> str:
    return counted(board.rows, "test row" if board.scored == "all" else f"{board.scored} test row")


def why_no_blend(board: Leaderboard) -> str:
    """Empty unless `Leaderboard.shown` has left out a blend that had a choice of entries."""
    alone = [entry.team for entry in board.ranked if entry.blend_weight]
    if board.blend or not alone or len(board.ranked) < 2:
        return ""
    return f"There is no class blend: on the public rows, averaging did not improve on {alone[0]}."


def cutoff_and_baseline(cutoff: float, share: float, says_yes: bool, remark: str = "") -> str:
    return (
        f"A probability above the cutoff of {cutoff:.6g}{remark} counts as a yes. The baseline "
        f"gives every row the training share of positives, {share:.6g}, so it says "
        f"{'yes' if says_yes else 'no'} to everyone."
    )


def rules(board: Leaderboard) -> list[str]:
    direction = "higher" if board.rank_by == "auc" else "lower"
    remark = " (the training share)" if board.cutoff_is_prevalence else ""
    return [
        f"{'Final ranking' if board.scored == 'private' else 'Ranked'} by "
        f"{SCORE_WORDS[board.rank_by]} ({direction} is better) on {scored_rows(board)}.",
        cutoff_and_baseline(
            board.cutoff, board.baseline.probability, board.baseline.says_yes, remark
        ),
        *([TRUSTED] if board.isolation == "trusted" else []),
    ]


def verdicts(board: Leaderboard) -> list[str]:
    """Who won, and how sure that is."""
    if not board.ranked:
        return ["No entry was scored." if board.entries else "There are no entries yet."]
    by_team = {entry.team: entry for entry in board.ranked}
    sentences = []
    for name, teams in board.winners.items():
        best = by_team[teams[0]]
        gain = best.gains[name]
        if not gain.beats:
            against = "which does not beat the baseline"
        elif len(teams) > 1:
            against = f"a gain of {gain_text(board, gain.value)}"
        else:
            interval = interval_text(board, gain)
            against = f"a gain of {gain_text(board, gain.value)} (95% sure: {interval})"
        sentences.append(
            f"{'Winner' if len(teams) == 1 else 'Joint winners'} on {SCORE_WORDS[name]}: "
            f"{listed(teams)} with {score_text(board, best.score, name)}, {against}."
        )
    contenders = [entry.team for entry in board.ranked if entry.rank_low == 1]
    if len(contenders) > 1:
        sentences.append(f"First place is too close to call between {listed(contenders)}.")
    elif len(board.ranked) > 1:
        sentences.append(f"{contenders[0]} is first by more than luck would explain.")
    return sentences


def legend(board: Leaderboard) -> list[str]:
    """How to read the table."""
    if not board.ranked:
        return []
    sentences = [RANGE_HELP, GAIN_HELP]
    if board.scored == "private":
        sentences.append("Move: places gained since the public ranking.")
    if board.blend:
        members = sorted(board.ranked, key=lambda entry: -(entry.blend_weight or 0))
        weights = [f"{one.team} {one.blend_weight:.0%}" for one in members if one.blend_weight]
        sentences.append(
            "Class blend: an average of entries, chosen on the public rows. It has no rank. "
            f"Weights: {listed(weights, most=len(weights))}."
        )
    elif reason := why_no_blend(board):
        sentences.append(reason)
    if board.baseline.score.auc is None:
        sentences.append("AUC is empty, because the scored rows hold only one class.")
    shown = [(one.rank, score_text(board, one.score, board.rank_by)) for one in board.ranked]
    if any(above[1] == below[1] and above[0] != below[0] for above, below in pairwise(shown)):
        first = "digits that are not shown, then by " if board.decimals is None else ""
        then = ", then ".join(SCORE_WORDS[name] for name in board.winners if name != board.rank_by)
        sentences.append(f"Scores that look equal are split by {first}{then}.")
    return sentences


def notes(board: Leaderboard) -> list[str]:
    """Remarks on scored entries. Teams with the same remark share a line."""
    teams_by_remark: dict[str, list[str]] = {}
    for entry in board.ranked:
        remarks = [
            entry.message,
            "" if entry.refit else "Scored from a file of predictions, not refit.",
            "Tuning ran out of time and was cut short." if entry.cut_short else "",
        ]
        for remark in filter(None, remarks):
            teams_by_remark.setdefault(remark, []).append(entry.team)
    return [f"{', '.join(teams)}: {remark}" for remark, teams in teams_by_remark.items()]
