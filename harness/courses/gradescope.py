"""Gradescope's formats: the autograder's zip, and the results that it writes."""

import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import numpy as np

from harness import metrics
from harness.competition.grade_rules import GradeRules
from harness.courses.stored import Stored
from harness.courses.wheel import own_wheel
from harness.errors import InputError, did_you_mean
from harness.metrics import SCORE_WORDS, ScoreName
from harness.records import Run, Status
from harness.reports.failure import failure_text
from harness.sandbox.versions import package_versions
from harness.scoring.leaderboard import HEADLINE_SCORES
from harness.scoring.score import Scorer
from harness.store.zipping import zipped

KEY = "answers.json"
KIT = "competition"

# Scores to the last digit would let a team read single labels off its resubmissions.
DECIMALS = 4

# Only these are pinned: a whole environment from one machine often cannot be installed on another.
_BEARING_ON_SCORES = ("joblib", "numpy", "optuna", "pandas", "pyarrow", "scikit-learn", "scipy")
_OFTEN_IMPORTED = (
    *("catboost", "imbalanced-learn", "lightgbm", "matplotlib", "seaborn", "statsmodels"),
    *("xgboost", "xgboost-cpu"),
)


class AnswerKey(Stored):
    """All that scoring needs. Private rows are not in it, so they never leave the instructor."""

    labels: dict[str, int]
    """Of the public rows, by id."""
    train_share: float
    cutoff: float
    rank_by: ScoreName
    grades: GradeRules


def requirements(asked: Sequence[str]) -> list[str]:
    """What entries may import beside harness: what is asked for, and usual packages found here."""
    installed = package_versions()
    names = [re.sub(r"[-_.]+", "-", name).lower() for name in asked]
    for name in names:
        if name not in installed:
            raise InputError(
                f'--package: "{name}" is not installed here.{did_you_mean(name, installed)}\n'
                "Install it first, so that Gradescope can get the same version."
            )
    return sorted({*names, *(name for name in _OFTEN_IMPORTED if name in installed)})


def has_r() -> bool:
    return shutil.which("Rscript") is not None


def autograder_zip(kit: Mapping[str, bytes], key: AnswerKey, packages: Sequence[str]) -> bytes:
    scripts = resources.files("harness.courses") / "scripts"
    # A local label, as in 2.5.1+cpu, names a build that the public index does not have.
    pins = [
        f"{name}=={version.partition('+')[0]}"
        for name, version in package_versions().items()
        if name in (*_BEARING_ON_SCORES, *packages)
    ]
    lists = {
        "python-version": [f"{sys.version_info.major}.{sys.version_info.minor}"],
        "apt-packages": ["libgomp1", "libseccomp2", *(["r-base-core"] if has_r() else [])],
        "requirements.txt": packages,
        "constraints.txt": pins,
    }
    wheel_name, wheel = own_wheel()
    return zipped(
        {
            **{name: (scripts / name).read_bytes() for name in ("setup.sh", "run_autograder")},
            **{name: "\n".join([*lines, ""]).encode() for name, lines in lists.items()},
            wheel_name: wheel,
            KEY: key.model_dump_json().encode(),
            **{f"{KIT}/{name}": content for name, content in kit.items()},
        }
    )


def results(run: Run, key: AnswerKey) -> dict[str, Any]:
    """`run` holds the predictions for the key's rows, in its order, as "public"."""
    rules = key.grades
    ran = run.status is Status.OK
    tests = [_test("The entry runs", rules.runs, ran, run.message if ran else failure_text(run))]
    names = {name: f"It beats the baseline's {SCORE_WORDS[name]}" for name in HEADLINE_SCORES}
    points = dict(zip(HEADLINE_SCORES, (rules.beats_log_loss, rules.beats_error), strict=True))
    if not ran:
        tests += [_test(names[name], points[name], False, "Not scored.") for name in names]
        return _document(f"Not scored ({run.status}): {run.message}", tests, [])
    predictions = run.predictions["public"]
    scorer = Scorer(np.array(list(key.labels.values())), key.train_share, key.cutoff)
    score = scorer.score(predictions)
    gains = scorer.gains(predictions, score)
    for name in names:
        own, baseline = score.value(name), scorer.baseline.value(name)
        detail = f"Yours is {own:.{DECIMALS}f}; the baseline's is {baseline:.{DECIMALS}f}."
        tests.append(_test(names[name], points[name], gains[name].beats, detail))
    leaderboard = [
        {"name": SCORE_WORDS[name], "value": value, "order": "desc" if name == "auc" else "asc"}
        for name in sorted(SCORE_WORDS, key=lambda name: name != key.rank_by)
        if (value := score.rounded(DECIMALS).value(name)) is not None
    ]
    says_yes = metrics.says_yes(np.array([key.train_share]), key.cutoff)[0]
    output = (
        f"Scored on {len(key.labels):,} public rows. At the cutoff of {key.cutoff:.6g} "
        f"the baseline says {'yes' if says_yes else 'no'} to everyone."
    )
    return _document(output, tests, leaderboard)


def _test(name: str, points: float, passed: bool, output: str) -> dict[str, Any]:
    return {
        "name": name,
        "score": points if passed else 0,
        "max_score": points,
        "status": "passed" if passed else "failed",
        "output": output,
        "output_format": "text",
    }


def _document(
    output: str, tests: list[dict[str, Any]], leaderboard: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "score": sum(test["score"] for test in tests),
        "output": output,
        # Gradescope would render the team's own words as HTML otherwise.
        "output_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        "leaderboard": leaderboard,
    }
