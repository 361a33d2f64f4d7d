"""A search's trials, kept as a standard Optuna study in SQLite."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from harness.errors import InputError, MachineError
from harness.metrics import ScoreName
from harness.worker.tuning.trial import DEFAULTS, State, Trial, on_own_scale

FORMAT = 1

_STATES: dict[State, TrialState] = {
    "complete": TrialState.COMPLETE,
    "stopped": TrialState.PRUNED,
    "failed": TrialState.FAIL,
}
_DETAILS = ("arguments", "line", "loss", "folds", "message")


class Study:
    def __init__(self, path: Path, name: str, rank_by: ScoreName) -> None:
        self._path, self._rank_by = path, rank_by
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            self._study = optuna.create_study(
                storage=URL.create("sqlite", database=str(path)).render_as_string(),
                study_name=name,
                direction="maximize" if rank_by == "auc" else "minimize",
                load_if_exists=True,
            )
        except (DatabaseError, RuntimeError) as error:
            raise self._unusable("cannot be opened as an Optuna study") from error
        if self._study.user_attrs.get("format", FORMAT) != FORMAT:
            raise self._unusable("was written by another version of harness")
        self._study.set_user_attr("format", FORMAT)

    def trials(self) -> list[Trial]:
        """All that have ended, from the defaults on."""
        defaults = self._study.user_attrs.get("defaults")
        try:
            return [Trial(**defaults), *map(_read, self._study.trials)] if defaults else []
        except (KeyError, TypeError) as error:
            raise self._unusable("holds trials that harness did not run") from error

    def add(self, trial: Trial) -> None:
        """On disk when this returns."""
        try:
            if trial.number == DEFAULTS:
                self._study.set_user_attr("defaults", asdict(trial))
            else:
                self._study.add_trial(self._written(trial))
        except optuna.exceptions.StorageInternalError as error:
            raise MachineError(
                f"{self._path} could not be written: {error.__cause__}\n"
                "The trials saved so far are safe. Run the command again to go on."
            ) from error

    def _written(self, trial: Trial) -> FrozenTrial:
        return optuna.trial.create_trial(
            state=_STATES[trial.state],
            value=on_own_scale(self._rank_by, trial.loss),
            params=trial.params,
            distributions={k: json_to_distribution(v) for k, v in trial.distributions.items()},
            user_attrs={name: getattr(trial, name) for name in _DETAILS},
        )

    def _unusable(self, reason: str) -> InputError:
        return InputError(f"{self._path} {reason}.\nMove it away to start a new search.")


@contextmanager
def open_study(path: Path, name: str, rank_by: ScoreName) -> Iterator[Study]:
    try:
        path.parent.mkdir(exist_ok=True)
        lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another harness tune is adding to {path}.\nWait for it to end, or stop it."
        ) from error
    except OSError as error:
        raise InputError(
            f"The study cannot be saved in {path.parent}: {error.strerror}.\n"
            "Make that a folder that you can write to."
        ) from error
    with lock:
        yield Study(path, name, rank_by)


def _read(stored: FrozenTrial) -> Trial:
    return Trial(
        stored.number,
        stored.params,
        {name: distribution_to_json(of) for name, of in stored.distributions.items()},
        state={theirs: ours for ours, theirs in _STATES.items()}[stored.state],
        **{name: stored.user_attrs[name] for name in _DETAILS},
    )
