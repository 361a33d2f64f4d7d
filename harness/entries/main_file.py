"""Which of a folder's or a zip's files is the model."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from harness.entries.limits import Unusable
from harness.entries.names import form_of
from harness.phrases import quoted_list
from harness.records import Form

USUAL_NAMES = ("model.py", "model.ipynb", "model.r", "predictions.csv")

_DEFINES_MODEL = {
    Form.PYTHON: re.compile(rb"(?m)^(?:\xef\xbb\xbf)?def build\("),
    Form.NOTEBOOK: re.compile(rb'(?:"|\\n)def build\('),
    Form.R: re.compile(rb"(?m)^(?:\xef\xbb\xbf)?fit_predict *(?:<-|=)"),
}

# Not sample_submission.csv, which is handed out.
_NAMES_PREDICTIONS = re.compile(r"(?i)(?!.*sample).*(?:submission|prediction|preds)")


def choose_main(files: Mapping[str, bytes]) -> tuple[str, dict[str, bytes]]:
    """The model's file, and the files of its folder with the wrapper folders taken off."""
    candidates = (
        _usually_named(files) or _defining_a_model(files) or _predictions(files) or _lone(files)
    )
    if not candidates:
        raise Unusable(
            "has no model.py, model.ipynb, model.R or predictions.csv. "
            f"It holds {quoted_list(sorted(files))}."
            if files
            else "is empty. It needs a model.py, model.ipynb, model.R or predictions.csv."
        )
    if len(candidates) > 1:
        raise Unusable(
            f"holds more than one model: {quoted_list(sorted(candidates))}. "
            "Keep one, or put the one that counts at the top as model.py, model.ipynb or model.R."
        )
    path = candidates[0]
    main = PurePosixPath(path).name
    if form_of(main) is Form.PREDICTIONS:
        return main, {main: files[path]}
    wrapper = path.removesuffix(main)
    return main, {
        name.removeprefix(wrapper): content
        for name, content in files.items()
        if name.startswith(wrapper)
    }


def _usually_named(files: Mapping[str, bytes]) -> list[str]:
    ranks = {
        path: (path.count("/"), USUAL_NAMES.index(name))
        for path in files
        if (name := PurePosixPath(path).name.lower()) in USUAL_NAMES
    }
    best = min(ranks.values(), default=None)
    return [path for path, rank in ranks.items() if rank == best]


def _defining_a_model(files: Mapping[str, bytes]) -> list[str]:
    found = [
        path
        for path, content in files.items()
        if (form := form_of(path)) in _DEFINES_MODEL and _DEFINES_MODEL[form].search(content)
    ]
    # A team that hands in its whole kit was told to copy the starter, and to improve the copy.
    return [path for path in found if not path.endswith("submissions/starter.py")] or found


def _predictions(files: Mapping[str, bytes]) -> list[str]:
    """Teams often hand in their predictions beside the script that made them."""
    tables = (path for path in files if form_of(path) is Form.PREDICTIONS)
    return [path for path in tables if _NAMES_PREDICTIONS.match(PurePosixPath(path).name)]


def _lone(files: Mapping[str, bytes]) -> list[str]:
    """The only code, so that running it can say what it lacks; without code, the only table."""
    code = [path for path in files if form_of(path) in _DEFINES_MODEL]
    found = code or [path for path in files if form_of(path)]
    return found if len(found) == 1 else []
