"""Seeded TPE, in which a draw depends only on its number and on the results told so far."""

from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import TrialState

from harness.worker.tuning.arguments import call_line, draw_arguments, readable
from harness.worker.tuning.fingerprint import random_state, set_random_state
from harness.worker.tuning.trial import Trial

AHEAD = 4
"""Trial n is drawn once trial n - AHEAD has ended, however many cores there are."""

_RANDOM_TRIALS = 10


class Sampler:
    def __init__(
        self,
        search_space: Callable[[Any], Any],
        seed: int,
        describe: Callable[[BaseException], str],
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._search_space, self._seed, self._describe = search_space, seed, describe
        self._random_state = random_state()
        self._study = optuna.create_study(direction="minimize")

    def draw(self, number: int) -> Trial:
        """The trial comes with a message if search_space has failed."""
        # A study keeps no sampler state, so a sampler per trial is what lets a search resume.
        self._study.sampler = optuna.samplers.TPESampler(
            seed=int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]),
            n_startup_trials=_RANDOM_TRIALS - AHEAD + 1,
            multivariate=True,
            constant_liar=False,
        )
        asked = self._study.ask()
        arguments, message = {}, ""
        set_random_state(self._random_state)
        try:
            arguments = draw_arguments(self._search_space, asked)
        except (Exception, SystemExit) as error:
            message = self._describe(error)
        distributions = {name: distribution_to_json(of) for name, of in asked.distributions.items()}
        shown, line = readable(arguments), call_line(arguments)
        return Trial(number, asked.params, distributions, shown, line, message=message)

    def recall(self, trial: Trial) -> None:
        """Stands for `draw` where an earlier search has drawn the trial."""
        distributions = {name: json_to_distribution(of) for name, of in trial.distributions.items()}
        self._study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.RUNNING, params=trial.params, distributions=distributions
            )
        )

    def tell(self, trial: Trial) -> None:
        if trial.loss is not None:
            self._study.tell(trial.number, trial.loss)
        else:
            # TPE overlooks failed trials and would return to them; pruned ones it counts as bad.
            state = TrialState.PRUNED if trial.params else TrialState.FAIL
            self._study.tell(trial.number, state=state)
