"""`harness gradescope`: pack the kit and the public labels as an autograder."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from harness.competition.loading import load_data
from harness.competition.rules import Competition
from harness.courses.gradescope import KEY, AnswerKey, autograder_zip
from harness.errors import InputError
from harness.pipeline.class_runs import require_answers
from harness.pipeline.kit import kit_files
from harness.scoring.score import resolve_cutoff
from harness.store.files import write_atomically


def write_autograder(
    competition: Competition, out: Path, packages: Sequence[str], *, allow_probing: bool
) -> AnswerKey:
    _refuse_unsafe_place(competition, out)
    rules = competition.rules
    data = load_data(competition)
    answers = require_answers(data, final=False)
    if not (answers.private.any() or allow_probing):
        raise InputError(
            "This competition has no private rows, so Gradescope would score every resubmission "
            "on the rows that grades rest on, and teams could work out their labels.\n"
            "Add a Usage column (Public or Private) to the test or solution table, or make the "
            "competition with `harness init DIR ... --private 0.5`. To score all test rows on "
            "Gradescope anyway, add --allow-probing."
        )
    train_share = data.split.train_share
    ids, labels = data.test_ids[answers.public], answers.labels[answers.public]
    key = AnswerKey(
        labels=dict(zip(ids.tolist(), labels.tolist(), strict=True)),
        train_share=train_share,
        cutoff=resolve_cutoff(rules.scoring.cutoff, train_share),
        rank_by=rules.scoring.rank_by,
        grades=rules.grades,
    )
    try:
        content = autograder_zip(kit_files(competition, data), key, packages)
        write_atomically(out, content, durable=False)
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from error
    return key


def _refuse_unsafe_place(competition: Competition, out: Path) -> None:
    shared = (competition.submissions, *(competition.published(final=f) for f in (False, True)))
    for folder in shared:
        if out.resolve().is_relative_to(folder):
            raise InputError(
                f"{out} would put test labels into {folder.name}/.\nGive another path with --out."
            )
    if out.exists() and not _is_autograder(out):
        raise InputError(
            f"{out} exists, and is not an autograder from this command.\n"
            "Move it, or give another path with --out."
        )


def _is_autograder(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return KEY in archive.namelist()
    except OSError, zipfile.BadZipFile:
        return False
