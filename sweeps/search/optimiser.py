"""Optuna by ask and tell, made to give the same trials however often it is stopped and started.

The study that samples lives in memory, and each trial gets a sampler seeded by its number. The journal receives a
trial only when it is told, in one line, so it never holds a running or half-asked one. A caller that resumes makes
the same calls in the same order, and those that the journal covers are answered from it.
"""

import warnings
from pathlib import Path
from typing import Any, Literal, TypeAlias

import optuna
from optuna.samplers import BaseSampler, CmaEsSampler, RandomSampler, TPESampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from ...sim.dice import seed_stream
from .space import Space

Sampler: TypeAlias = Literal["tpe", "cma-es", "random", "grid"]
STUDY_NAME = "sweep"


class _AlreadyLocked:
    """The run's lock covers the journal. Optuna's own, left behind by a killed process, would block for 30 s."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _open_journal(path: Path) -> optuna.Study:
    path.parent.mkdir(exist_ok=True)
    with path.open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)  # a full disk can tear the last line
    lock: Any = _AlreadyLocked()
    storage = JournalStorage(JournalFileBackend(str(path), lock))
    return optuna.create_study(storage=storage, study_name=STUDY_NAME, direction="maximize", load_if_exists=True)


class Optimiser:
    """Maximises over a space. Trials are numbered from 0, which is the space's start, and are told in order."""

    def __init__(self, space: Space, sampler: Sampler, seed: int, journal: Path) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space, self._sampler, self._seed = space, sampler, seed
        self._planned = [space.start, *(space.grid(seed) if sampler == "grid" else ())]
        self._journal = _open_journal(journal)
        self._earlier = self._journal.get_trials(deepcopy=False)
        self.study = optuna.create_study(direction="maximize", sampler=RandomSampler())
        self._asked = 0

    def told_before(self, number: int) -> FrozenTrial | None:
        """The trial as an earlier process told it."""
        return self._earlier[number] if number < len(self._earlier) else None

    def ask(self) -> dict[str, Any]:
        number, self._asked = self._asked, self._asked + 1
        distributions: dict[str, Any] = self._space.distributions
        earlier = self.told_before(number)
        if earlier is None and number >= len(self._planned):
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                self.study.sampler = self._seeded_sampler(number)
                return self.study.ask(distributions).params
        params, notes = (earlier.params, earlier.system_attrs) if earlier else (self._planned[number], {})
        running = create_trial(state=TrialState.RUNNING, params=params, distributions=distributions, system_attrs=notes)
        self.study.add_trial(running)
        return params

    def tell(self, number: int, state: TrialState, value: float | None = None, step: int = 0) -> None:
        """`step` is how far a pruned trial came: samplers rank those by it, then by value."""
        trial = optuna.Trial(self.study, number)  # in memory, a trial's id is its number
        if value is not None:
            trial.report(value, step)
        self.study.tell(trial, value if state == TrialState.COMPLETE else None, state)
        if self.told_before(number) is None:
            self._journal.add_trial(self.study.get_trials(deepcopy=False)[number])

    def _seeded_sampler(self, number: int) -> BaseSampler:
        seed = seed_stream(self._seed, "sampler", str(number)) % 2**32
        if self._sampler == "random":
            return RandomSampler(seed)
        if self._sampler == "tpe":
            return TPESampler(seed=seed)
        # CMA-ES knows only numbers, and leaves the choices to TPE.
        others = TPESampler(seed=seed)
        return CmaEsSampler(
            seed=seed, independent_sampler=others, warn_independent_sampling=False, consider_pruned_trials=True
        )
