"""Make a competition's folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harness.competition.config import RULES_FILE, read_competition
from harness.competition.dealing import divide, mark_private
from harness.competition.draft import Draft
from harness.competition.example import example_files, example_folder
from harness.competition.init_request import InitRequest, check_form, read_request
from harness.competition.leaks import find_leaks, order_leaks, scored_labels
from harness.competition.loading import Data, load_data
from harness.competition.new_folder import create_files, refuse_existing
from harness.competition.overview import Overview, make_overview
from harness.competition.rules_text import rules_text
from harness.competition.sources import is_url
from harness.errors import InputError
from harness.records import Answers


def init_competition(folder: Path, options: Mapping[str, Any]) -> Overview:
    """`options` holds those of `harness init` that were given, named with underscores."""
    check_form(options)
    refuse_existing(folder, [RULES_FILE])
    if "example" in options:
        data = load_data(read_competition(example_folder()))
        create_files(folder, example_files())
        return make_overview(folder, data, [])

    request = read_request(options, default_title=folder.resolve().name)
    typed = request.rules.data
    draft = Draft.fetched(request.rules)
    downloaded = {}
    if request.shares:
        whole = draft.rules.data.train
        if is_url(typed.train):
            downloaded[whole.replace("train", "source")] = draft.files[whole]
        draft, leaks = divide(draft, request)
        data = draft.load()
    else:
        data = draft.load()
        test_labels = scored_labels(_require_answers(data, request))[np.argsort(data.test_order)]
        leaks = order_leaks(np.asarray(data.split.y_train, np.int64), typed.train)
        leaks += order_leaks(test_labels, str(typed.test))
        if request.private:
            draft, data = mark_private(draft, data, request)
    draft = draft.with_settings(**data.spelled)
    if typed.positive is None:
        draft = draft.with_settings(positive=data.positive_name)

    overview = make_overview(folder, data, [*find_leaks(data), *leaks])
    # A table that was named where it belongs, as in `init . --train data/train.csv`, stays there.
    files = {
        path: content
        for path, content in draft.files.items()
        if not (folder / path).is_file() or (folder / path).read_bytes() != content
    }
    create_files(folder, {**files, **downloaded, RULES_FILE: rules_text(draft.rules).encode()})
    return overview


def _require_answers(data: Data, request: InitRequest) -> Answers:
    if data.answers is None:
        rules = request.rules.data
        raise InputError(
            f'{rules.test} has no labels in a column "{rules.target}" to score against.\n'
            "Name a test table with labels, or add --solution FILE and --id COLUMN."
        )
    return data.answers
