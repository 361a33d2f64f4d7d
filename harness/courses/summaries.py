"""What `harness import` and `harness grades` say that they did."""

from collections import Counter
from collections.abc import Sequence

from harness.courses.membership import Mark
from harness.courses.origins import REPLACED, Action, Imported
from harness.courses.points import Grade
from harness.phrases import counted
from harness.reports.layout import paragraph, table


def import_text(results: Sequence[Imported], unclaimed: Sequence[str], *, dry_run: bool) -> str:
    rows = [
        [one.team, one.origin.id, "late" if one.origin.late else "", one.action, one.note]
        for one in results
    ]
    counts = Counter(one.action for one in results)
    totals = ", ".join(f"{counts[action]:,} {action}" for action in Action if counts[action])
    lines = [f"{counted(len(results), 'hand-in')}: {totals}."]
    if groups := sum(len(one.origin.members) > 1 for one in results):
        lines.append(f"Moodle's copies for each member were joined, in {counted(groups, 'group')}.")
    if unclaimed:
        lines.append(f"Left out, as no team's uploaded file: {', '.join(unclaimed)}.")
    if counts[Action.KEPT]:
        lines.append("To replace the entries that differ, add --overwrite.")
    if dry_run:
        lines.append("This was a dry run: nothing was written.")
    elif counts[Action.REPLACED]:
        lines.append(f"The entries that were replaced are in {REPLACED}/.")
    listing = table(rows, ["team", "id", "late", "result", "note"])
    return "\n".join([listing, "", *map(paragraph, lines)])


def grades_text(grades: Sequence[Grade], marks: Sequence[Mark], possible: float) -> str:
    members = Counter(mark.grade.result.team for mark in marks if mark.grade)
    rows = [
        [grade.result.team, members[grade.result.team], grade.points, grade.feedback()]
        for grade in grades
    ]
    blocks = [table(rows, ["team", "students", f"points of {possible:g}", "why"], floats="g")]
    if unplaced := [mark for mark in marks if mark.grade is None]:
        rows = [
            [m.student.label, m.student.team, "left blank" if m.points is None else 0, m.feedback]
            for m in unplaced
        ]
        listing = table(rows, ["student", "team in the roster", "points", "why"])
        blocks.append(f"Students without a team, or whose team has no entry:\n{listing}")
    if orphans := [grade.result.team for grade in grades if not members[grade.result.team]]:
        blocks.append(paragraph(f"Teams without a student: {', '.join(orphans)}."))
    return "\n\n".join(blocks)
