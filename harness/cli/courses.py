"""harness import, grades, similar and gradescope"""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import Jobs, TrustEntries
from harness.cli.progress import progress_bar
lazy from harness.competition.config import read_competition
lazy from harness.courses.gradescope import has_r, requirements
lazy from harness.courses.similar_report import summary_text
lazy from harness.courses.summaries import grades_text, import_text
lazy from harness.phrases import counted, listed
lazy from harness.pipeline.grades import FOLDER as GRADES
lazy from harness.pipeline.grades import write_grades
lazy from harness.pipeline.gradescope import write_autograder
lazy from harness.pipeline.importing import import_download
lazy from harness.pipeline.similar import FOLDER as SIMILAR
lazy from harness.pipeline.similar import find_similar
lazy from harness.reports.layout import paragraph
lazy from harness.server.handover import hand_over


def import_entries(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="The download, zipped or not, or the folder.")
    ],
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace entries that differ, keeping the old aside."),
    ] = False,
    prefix: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Take this off each repository's name.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
) -> None:
    """Bring a Canvas or Moodle download, or a folder of repositories, into submissions/."""
    results, unclaimed = import_download(
        read_competition(context.obj), path, prefix=prefix, overwrite=overwrite, dry_run=dry_run
    )
    print(import_text(results, unclaimed, dry_run=dry_run))


def grades(
    context: typer.Context,
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of students and their teams.")
    ] = None,
    canvas: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Canvas gradebook export to fill in.")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Grade on the public rows, not the private ones.")
    ] = False,
) -> None:
    """Turn the ranking into points, and write plain, Canvas and Moodle files into grades/."""
    competition = read_competition(context.obj)
    live = hand_over(context.obj, final=True)
    done = write_grades(competition, roster, canvas, public=public)
    print(f"Grades from {done.source}/\n")
    print(grades_text(done.grades, done.marks, competition.rules.grades.possible), end="\n\n")
    wrote = f"Wrote {listed(done.files)} into {context.obj / GRADES}/."
    for line in (*done.notices, *live.notices, wrote):
        print(paragraph(line))


def similar(
    context: typer.Context,
    starter: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Code that you handed out, to be ignored. Repeatable."),
    ] = None,
    code_only: Annotated[
        bool, typer.Option("--code-only", help="Run no entry, and so compare no predictions.")
    ] = False,
    jobs: Jobs = None,
    trust_entries: TrustEntries = False,
) -> None:
    """For the instructor: pairs of entries with near-identical code or predictions."""
    with progress_bar("Predicting") as show:
        found = find_similar(
            read_competition(context.obj),
            starter or [],
            code_only=code_only,
            jobs=jobs,
            trust_entries=trust_entries,
            show=show,
        )
    print(f"{summary_text(found)}\n\nThe evidence is in {context.obj / SIMILAR / 'report.txt'}.")


def gradescope(
    context: typer.Context,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The zip to write. Default: autograder.zip in the competition's folder.",
        ),
    ] = None,
    package: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An installed package that entries need. Repeatable."),
    ] = None,
    allow_probing: Annotated[
        bool,
        typer.Option(
            "--allow-probing", help="Go on without private rows: teams can probe the graded labels."
        ),
    ] = False,
) -> None:
    """Write an autograder zip that scores entries on Gradescope, on the public rows."""
    out = out or context.obj / "autograder.zip"
    packages = requirements(package or [])
    key = write_autograder(
        read_competition(context.obj), out, packages, allow_probing=allow_probing
    )
    installs = ["harness", *packages, *(["R"] if has_r() else [])]
    for line in (
        f"Wrote {out}. It holds the labels of {counted(len(key.labels), 'public row')}: "
        "keep it from students.",
        f"It installs {listed(installs, len(installs))}.",
        f"On Gradescope, make a programming assignment worth {key.grades.possible:g} points, "
        "enable its leaderboard, and upload the zip under Configure Autograder.",
    ):
        print(paragraph(line))
