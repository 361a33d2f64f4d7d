"""What the explain command prints."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from harness.analysis.explanation import Explanation, SplitReport
from harness.metrics import SCORE_WORDS
from harness.models.summary import INTERCEPT, Coefficient, Summary
from harness.phrases import counted
from harness.reports.layout import WIDTH, paragraph, table
from harness.reports.text import printable
from harness.reports.wording import cutoff_and_baseline

MOST_LINES = 40
_MOST_IMPORTANCES = 20
_MOST_BINS = 10
_BEFORE_TERM = re.compile(r" (?=[-+] [\d.e+-]+ \* )")


def explanation_json(explanation: Explanation) -> str:
    return json.dumps({"format": 1, **asdict(explanation)}, indent=2, allow_nan=False)


def explanation_text(explanation: Explanation) -> str:
    sections = [
        *_heading(explanation),
        *_scores(explanation),
        *_classes(explanation),
        *_curves(explanation),
        *_importances(explanation),
        *_selection(explanation),
        *(_logistic(explanation.logistic) if explanation.logistic else ()),
        *map(paragraph, explanation.notes),
    ]
    return "\n\n".join(sections)


def _titled(title: str, body: str, total: int = 0, shown: int = 0) -> str:
    rest = f"\n... and {total - shown:,} more, which --json lists." if total > shown else ""
    return f"{paragraph(title)}\n{body}{rest}"


def _heading(found: Explanation) -> Iterator[str]:
    params = f" with {json.dumps(found.params, ensure_ascii=False)}" if found.params else ""
    yield paragraph(
        f'{found.team}{params}: the probability that {found.target} is "{found.positive}". '
        + cutoff_and_baseline(found.cutoff, found.baseline_probability, found.baseline_says_yes)
    )


def _scores(found: Explanation) -> Iterator[str]:
    splits = found.splits
    rows: list[list[object]] = [["rows", *(split.rows for split in splits)]]
    for name, word in SCORE_WORDS.items():
        rows.append([word, *(getattr(split, name) for split in splits)])
        if name in ("log_loss", "error"):
            rows.append(["  baseline's", *(getattr(split, f"baseline_{name}") for split in splits)])
    yield table(rows, ["", *(split.description for split in splits)])
    if found.overfitting:
        yield paragraph(found.overfitting)


def _classes(found: Explanation) -> Iterator[str]:
    rows = []
    for split in found.splits:
        counts = split.confusion
        called = [
            (counts.true_negatives, counts.false_positives),
            (counts.false_negatives, counts.true_positives),
        ]
        for name, one, (no, yes) in zip([split.name, ""], split.classes, called, strict=True):
            rows.append(
                [name, one.name, no, yes, one.precision, one.recall, one.specificity, one.f1]
            )
    called_as = [f"called {found.negative}", f"called {found.positive}"]
    headers = ["", "truth", *called_as, "precision", "recall", "specificity", "F1"]
    yield _titled("Confusion matrix and classification report", table(rows, headers, floats=".3f"))


def _curves(found: Explanation) -> Iterator[str]:
    for split in found.splits:
        if split.name != "train":
            yield from _split_curves(split, found.cutoff)


def _split_curves(split: SplitReport, cutoff: float) -> Iterator[str]:
    if (curves := split.curves) is None:
        yield paragraph(
            f"No ROC curve or calibration for the {split.description}: the rows are too few, of "
            "one class, or given nearly one probability."
        )
        return
    bins = len(curves.rows)
    step = -(-bins // _MOST_BINS)
    edges = {*range(0, bins, step), bins}
    ends = sorted(edges | {at for at, edge in enumerate(curves.cutoffs) if edge == cutoff})
    rows: list[list[object]] = []
    for start, end in zip([0, *ends], ends, strict=False):
        rates = [curves.true_positive_rate[end], curves.false_positive_rate[end], curves.error[end]]
        sizes = curves.rows[start:end]
        means = [_mean(values[start:end], sizes) for values in (curves.predicted, curves.observed)]
        rows.append([curves.cutoffs[end], *rates, sum(sizes) or None, *means])
    headers = ["cutoff", "true positive rate", "false positive rate", "error"]
    yield _titled(
        f"ROC, error and calibration: {split.description}. The last three columns are for the rows "
        "between a cutoff and the one before; predicted should be close to observed.",
        table(rows, [*headers, "rows", "predicted", "observed"], floats=".3f"),
    )


def _mean(values: Sequence[float], sizes: Sequence[int]) -> float | None:
    total = sum(value * size for value, size in zip(values, sizes, strict=True))
    return total / sum(sizes) if sizes else None


def _importances(found: Explanation) -> Iterator[str]:
    used = [one for one in found.importances if one.increase or one.standard_error]
    rows = [[one.column, one.increase, one.standard_error] for one in used[:_MOST_IMPORTANCES]]
    if rows:
        yield _titled(
            "Permutation importance: how much held-out log-loss rises when a column is shuffled",
            table(rows, ["column", "rise", "standard error"], floats="z.4f"),
            len(used),
            len(rows),
        )
    if unused := len(found.importances) - len(used):
        kind = "other column" if rows else "column"
        yield f"Shuffling changes nothing for {counted(unused, kind)}."


def _selection(found: Explanation) -> Iterator[str]:
    if found.dropped:
        rows: list[list[object]] = [[d.column, d.vif, d.reason] for d in found.dropped[:MOST_LINES]]
        body = table(rows, ["column", "VIF", "reason"], floats=".2f")
        yield _titled("Left out by DropCollinear", body, len(found.dropped), len(rows))
    if found.path:
        rows = [[step.column, step.aic, step.gain] for step in found.path[:MOST_LINES]]
        body = table(rows, ["added", "AIC", "gain"], floats=".2f")
        yield _titled("The path of ForwardSelect", body, len(found.path), len(rows))


def _logistic(summary: Summary) -> Iterator[str]:
    everything, title = summary.coefficients, "Logistic model"
    shown = list(everything)
    if len(shown) > MOST_LINES:
        shown.sort(key=lambda one: (one.name != INTERCEPT, -abs(one.z or one.estimate)))
        shown, title = shown[:MOST_LINES], f"{title}: the strongest coefficients"
    if summary.aic is None:
        headers = ["", "estimate", "odds ratio"]
        rows = [[one.name, _figure(one.estimate), _figure(one.odds_ratio)] for one in shown]
    else:
        headers = ["", "estimate", "std. error", "z", "p", "odds ratio", "2.5%", "97.5%"]
        rows = [_coefficient_cells(one) for one in shown]
    yield _titled(title, table(rows, headers), len(everything), len(shown))
    yield "\n".join(map(paragraph, [f"{summary.describe_fit()}.", *summary.notes]))
    if len(everything) <= MOST_LINES:
        terms = [summary.equation]
        if len(summary.equation) > WIDTH:
            terms = _BEFORE_TERM.split(summary.equation)
        yield "\n    ".join(map(printable, terms))
        # On one line, so that it can be pasted.
        yield f"In LaTeX:\n{printable(summary.equation_latex)}"
    else:
        yield "The equation is too long to show here: --json has it, as text and LaTeX."


def _coefficient_cells(one: Coefficient) -> list[str]:
    z = "" if one.z is None else f"{one.z:.2f}"
    p = "" if one.p_value is None else "<0.0001" if one.p_value < 1e-4 else f"{one.p_value:.4f}"
    odds = map(_figure, (one.odds_ratio, one.odds_ratio_low, one.odds_ratio_high))
    return [one.name, _figure(one.estimate, 6), _figure(one.standard_error, 6), z, p, *odds]


def _figure(value: float | None, decimals: int = 4) -> str:
    if value is None:
        return ""
    plain = value == 0 or 10 ** (2 - decimals) <= abs(value) < 1e4
    return f"{value:.{decimals}f}" if plain else f"{value:.2e}"
