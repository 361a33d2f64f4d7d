"""The result of `check` for a terminal."""

from harness.metrics import SCORE_WORDS, says_yes
from harness.phrases import counted
from harness.reports.failure import last_lines
from harness.reports.layout import paragraph, table
from harness.reports.wording import cutoff_and_baseline
from harness.scoring.leaderboard import Gain
from harness.scoring.rehearsal import Comparison, Rehearsal


def rehearsal_text(rehearsal: Rehearsal) -> str:
    team = rehearsal.team
    if not rehearsal.comparisons:
        return paragraph(
            f"{team} is valid: it has a probability for each of the "
            f"{counted(rehearsal.test_rows, 'test row')}. A file of predictions cannot be "
            "cross-validated, so there is no score until it is handed in."
        )
    cutoff, share = rehearsal.cutoff, rehearsal.train_share
    findings = [
        cutoff_and_baseline(cutoff, share, bool(says_yes(share, cutoff))),
        f"Fitting on all training rows and predicting took {rehearsal.seconds:.2f} of the "
        f"{rehearsal.seconds_allowed:g} seconds allowed.",
        rehearsal.note,
        f"Two fits gave the same predictions. {team} is ready to hand in."
        if rehearsal.repeats
        else f"{team} does not repeat: two fits gave probabilities up to "
        f"{rehearsal.repeat_gap:.2g} apart, so its score could not be verified. Give every source "
        "of randomness a seed, as in random.Random(0), and do not use the clock.",
    ]
    blocks = [
        last_lines(rehearsal.log),
        *map(_comparison_text, rehearsal.comparisons),
        "\n".join(paragraph(finding) for finding in findings if finding),
    ]
    return "\n\n".join(filter(None, blocks))


def _comparison_text(comparison: Comparison) -> str:
    rows = [
        [word, comparison.score.value(name), comparison.baseline.value(name)]
        + (_gain_cells(comparison.gains[name]) if name in comparison.gains else [None, None])
        for name, word in SCORE_WORDS.items()
    ]
    heading = f"{comparison.name} ({counted(comparison.rows, 'row')})"
    return f"{heading}\n{table(rows, ['Score', 'Entry', 'Baseline', 'Gain', 'Beats the baseline'])}"


def _gain_cells(gain: Gain) -> list[str | float | None]:
    verdict = "yes" if gain.clear else "yes, but that may be luck" if gain.beats else "no"
    return [f"{gain.value:+.4f}", verdict]
