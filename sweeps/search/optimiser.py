"""Optuna by ask and tell, made to give the same trials however often it is stopped and started.

The study that samples lives in memory, and each trial gets a sampler seeded by its number. The journal receives a
trial only when it is told, in one line, so it never holds a running or half-asked one. A caller that resumes makes
the same calls in the same order, and those that the journal covers are answered from it.
"""

import math
import warnings
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution
from optuna.samplers import BaseSampler, CmaEsSampler, RandomSampler, TPESampler
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState, create_trial

from ...sim.dice import seed_stream
from ..play.progress import console
from ..specs.jobs import Sampler
from ..store.files import set_aside
from .optuna_private import fast_tpe
from .space import Space

STUDY_NAME = "sweep"
# A sampler reads all of its study for each trial. So a study of this size is cut down to the best and the latest.
_MOST_KEPT, _BEST_KEPT, _LATEST_KEPT = 1000, 100, 400


class _AlreadyLocked:
    """The run's lock covers the journal. Optuna's own, left behind by a killed process, would block for 30 s."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


class _Tpe(TPESampler):
    """Told the space, which a new sampler would work out by comparing all trials."""

    def __init__(self, space: Space, seed: int) -> None:
        super().__init__(seed=seed)
        self._varying = {name: one for name, one in sorted(space.distributions.items()) if not one.single()}

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, Any]:
        return self._varying


class _CmaEs(CmaEsSampler):
    """Begins at the space's start, with the first trial. It knows only numbers, and leaves the choices to TPE."""

    def __init__(self, space: Space, seed: int, population: int) -> None:
        self._numbers = _varying_numbers(space)
        super().__init__(
            x0={name: space.start[name] for name in self._numbers},
            n_startup_trials=0,
            independent_sampler=TPESampler(seed=seed),
            warn_independent_sampling=False,
            seed=seed,
            consider_pruned_trials=True,
            popsize=population,
        )

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, Any]:
        return self._numbers


def _varying_numbers(space: Space) -> dict[str, Any]:
    named = sorted(space.distributions.items())
    return {name: one for name, one in named if not (one.single() or isinstance(one, CategoricalDistribution))}


def _open_journal(path: Path, space: Space) -> optuna.Study:
    """A damaged one is begun again. The same trials follow from the seed and the match log."""
    try:
        journal = _read_journal(path)
        for trial in journal.get_trials(deepcopy=False):
            create_trial(state=TrialState.RUNNING, params=trial.params, distributions=dict(space.distributions))
    except Exception:  # Optuna checks nothing that it reads, so damage can raise anything
        console.print(f"{path} is damaged. It is set aside as {set_aside(path).name}, and is made again.")
        return _read_journal(path)
    return journal


def _read_journal(path: Path) -> optuna.Study:
    path.parent.mkdir(exist_ok=True)
    with path.open("ab+") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)  # a full disk can tear the last line
    lock: Any = _AlreadyLocked()
    storage = JournalStorage(JournalFileBackend(str(path), lock))
    return optuna.create_study(storage=storage, study_name=STUDY_NAME, direction="maximize", load_if_exists=True)


def _study_in_memory() -> optuna.Study:
    return optuna.create_study(direction="maximize", sampler=RandomSampler())


class Optimiser:
    """Maximises over a space. Trials are numbered from 0, which is the space's start, and are told in order."""

    def __init__(self, space: Space, sampler: Sampler, seed: int, journal: Path, in_flight: int = 1) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._space, self._sampler, self._seed = space, sampler, seed
        self._planned = [space.start, *(space.grid(seed) if sampler == "grid" else ())]
        self.journal = _open_journal(journal, space)
        self._earlier = self.journal.get_trials(deepcopy=False)
        self._study = _study_in_memory()
        self._places: dict[int, int] = {}  # by the number of each running trial: its number in the study
        self._asked = 0
        # CMA-ES learns from whole generations, so one is as large as the trials in flight, and the next waits for it.
        numbers = len(_varying_numbers(space)) if sampler == "cma-es" else 0
        self._population = numbers and max(4 + int(3 * math.log(numbers)), min(in_flight, _LATEST_KEPT // 2))
        self._generation: set[int] = set()

    @property
    def can_ask(self) -> bool:
        """False while the sampler has to hear of running trials first."""
        return not (self._population and len(self._generation) == self._population and self._places)

    def told_before(self, number: int) -> FrozenTrial | None:
        """The trial as an earlier process told it."""
        return self._earlier[number] if number < len(self._earlier) else None

    def ask(self, proposed: dict[str, Any] | None = None) -> dict[str, Any]:
        """The next trial's values: those in the journal, or else the proposed ones, or else the sampler's."""
        if proposed is not None and self._asked == len(self._planned):
            self._planned.append(proposed)
        # Optuna's third step of 0.1 is 0.30000000000000004.
        params, distributions = self._ask(), self._space.distributions
        return params | {
            name: round(params[name], 12) for name, one in distributions.items() if getattr(one, "step", 0)
        }

    def _ask(self) -> dict[str, Any]:
        number, self._asked = self._asked, self._asked + 1
        if self._population and number:
            self._generation = {number} | (self._generation if len(self._generation) < self._population else set())
        held = self._study.get_trials(deepcopy=False)
        if len(held) - len(self._places) >= _MOST_KEPT:
            held = self._cut_down(held)
        self._places[number] = len(held)
        distributions: dict[str, Any] = self._space.distributions
        earlier = self.told_before(number)
        if earlier is None and number >= len(self._planned):
            with (
                warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning),
                warnings.catch_warnings(action="ignore", category=FutureWarning),  # x0 lasts until Optuna 6
                fast_tpe(),
            ):
                self._study.sampler = self._seeded_sampler(number)
                return self._study.ask(distributions).params
        params, notes = (earlier.params, earlier.system_attrs) if earlier else (self._planned[number], {})
        running = create_trial(state=TrialState.RUNNING, params=params, distributions=distributions, system_attrs=notes)
        self._study.add_trial(running)
        return params

    def tell(self, number: int, state: TrialState, value: float | None = None, step: int = 0) -> None:
        """`step` is how far a pruned trial came: samplers rank those by it, then by value."""
        trial = optuna.Trial(self._study, self._places.pop(number))  # in memory, a trial's id is its number
        if value is None:
            self._generation.discard(number)
        else:
            trial.report(value, step)
        self._study.tell(trial, value if state == TrialState.COMPLETE else None, state)
        if self.told_before(number) is None:
            self.journal.add_trial(self._study.get_trials(deepcopy=False)[trial.number])

    def _cut_down(self, held: list[FrozenTrial]) -> list[FrozenTrial]:
        older = len(held) - len(self._places) - _LATEST_KEPT
        complete = [trial for trial in held[:older] if trial.state == TrialState.COMPLETE]
        best = sorted(complete, key=lambda trial: trial.value or 0)[-_BEST_KEPT:]
        kept = [*sorted(best, key=lambda trial: trial.number), *held[older:]]
        self._study = _study_in_memory()
        self._study.add_trials(kept)
        self._places = {number: place - len(held) + len(kept) for number, place in self._places.items()}
        return kept

    def _seeded_sampler(self, number: int) -> BaseSampler:
        seed = seed_stream(self._seed, "sampler", str(number)) % 2**32
        if self._sampler == "random":
            return RandomSampler(seed)
        if self._sampler == "tpe":
            return _Tpe(self._space, seed)
        assert self._sampler == "cma-es"
        return _CmaEs(self._space, seed, self._population)
