"""The sampler `auto`: rounds of trials with few seeds each, and a model of all their results.

A round depends only on the seed and on the rounds before it. So the trials are the same on any number of workers,
and a larger budget only adds to them.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from optuna.trial import TrialState
from threadpoolctl import threadpool_limits

from ..play.progress import progress_bar
from ..play.schedule import Schedule
from ..stats.tally import Floats
from .model import Model
from .objective import Objective, UnmeasuredError
from .optimiser import Optimiser
from .proposals import Proposer
from .surface import Surface
from .trials import PURPOSE, Trial, nothing_worked

_ROUND = 24  # trials
# A round plays this share of all before it. Once the peak is roughly known, fewer rounds leave a cluster less idle.
_GROWTH, _LATE_GROWTH, _EARLY_SEEDS = 0.2, 0.5, 2400
_SHARING_SEEDS = 4  # trials. Shared seeds cancel luck, and fresh ones keep the answer from fitting a few
_SURE_LEAD, _LARGE_LEAD = 1.8, 0.5  # in standard deviations, and in the regression's units
_STEPS, _LAST_STEPS, _LAST_CLIMBS = 3, 8, 12


class Tuner:
    def __init__(self, schedule: Schedule, objective: Objective, optimiser: Optimiser, model: Model) -> None:
        self._schedule, self._objective, self._optimiser, self._model = schedule, objective, optimiser, model
        self._proposer = Proposer(model.cube, model.is_allowed)
        self._trials: list[Trial] = []

    def run(self, matches: int, report: Callable[[Trial], object]) -> tuple[list[Trial], dict[str, Any]]:
        """All the trials that fit into the budget, and the values that the model then takes for the best."""
        schedule, per_seed = self._schedule, self._objective.matches_per_seed
        with progress_bar("Searching", matches, "matches") as show:
            requested, trials = 0, list[Trial]()
            for count, pairs in _rounds(matches // per_seed):
                earlier, trials = trials, self._ask(self._propose(pairs * per_seed)[:count], pairs)
                schedule.seconds_to_come = schedule.worker_seconds * (matches / requested - 1) if requested else 0
                requested += count * pairs * per_seed
                schedule.step(wait=False)  # the workers need not wait for the journal and MLflow
                self._tell(earlier, report)
                while schedule.matches_left:
                    schedule.step()
                    show(requested - schedule.matches_left)
                self._judge(trials)
                self._trials += trials
        self._tell(trials, report)
        answer = self._answer()
        schedule.rest()
        return self._trials, self._model.cube.params(answer)

    def _tell(self, trials: list[Trial], report: Callable[[Trial], object]) -> None:
        for trial in trials:
            self._optimiser.tell(trial.number, trial.state, trial.value, trial.pairs)
            report(trial)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._objective.seed, len(self._trials)])

    # More threads would take the workers' cores, and would round differently.
    @threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
    def _propose(self, matches: int) -> Floats:
        model = self._model
        if not self._trials:
            return np.vstack([model.cube.start, self._proposer.explore(self._random(), _ROUND - 1)])
        if not model.has_results:
            return self._proposer.explore(self._random(), _ROUND)
        return self._proposer.propose(model.guide(_STEPS), model.played, model.is_safe, self._random(), _ROUND, matches)

    @threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
    def _answer(self) -> Floats:
        model = self._model
        if not model.has_results:
            raise nothing_worked()
        guide = model.guide(_LAST_STEPS)
        if model.has_failures:  # a smooth model cannot tell exactly where they begin
            safest = model.played[model.is_safe(model.played, tolerance=0.02)]
            return np.asarray(safest[guide.merit(safest).argmax()])
        peak = self._proposer.climb(guide, model.played, self._random(), _LAST_CLIMBS, model.is_safe)
        return peak if self._beats_start(guide, peak) else model.cube.start

    def _beats_start(self, guide: Surface, peak: Floats) -> bool:
        """Defaults are often tuned already, so a lead that is both small and doubtful does not count."""
        if guide.target is not None or self._trials[0].value is None:
            return True
        mean, among = guide.regressions[0].joint(np.array([peak, self._model.cube.start]))
        deviation = np.sqrt(abs(among[0, 0] + among[1, 1] - 2 * among[0, 1]))
        return bool(mean[0] - mean[1] > min(_SURE_LEAD * deviation, _LARGE_LEAD))

    def _ask(self, points: Floats, pairs: int) -> list[Trial]:
        first = self._trials[-1].seeds.stop if self._trials else 0
        trials: list[Trial] = []
        sharing: list[dict[str, Any]] = []
        # A seed's luck does not add to a chance as it does to an amount, and a target needs it to average out.
        most_sharing = 1 if self._objective.is_share or self._objective.target is not None else _SHARING_SEEDS
        for number, point in enumerate(points, len(self._trials)):
            params = self._optimiser.ask(self._model.cube.params(point))
            if len(sharing) == most_sharing or params in sharing:
                first, sharing = first + pairs, []
            sharing.append(params)
            candidate = self._objective.allowed_candidate(f"trial {number}", params)
            trials.append(trial := Trial(number, params, candidate, pairs=pairs, first_pair=first))
            if candidate:
                self._objective.request(self._schedule, candidate, PURPOSE, trial.seeds)
        return trials

    def _judge(self, trials: list[Trial]) -> None:
        unmeasured = []
        for trial in trials:
            try:
                trial.value = self._value(trial)
            except UnmeasuredError as error:
                unmeasured.append(error)
            trial.state = TrialState.FAIL if trial.value is None else TrialState.COMPLETE
            self._model.add(trial)
        if unmeasured and not self._model.has_results:  # probably a mistyped name
            raise unmeasured[0]

    def _value(self, trial: Trial) -> float | None:
        """None if the trial has failed. A rare forfeit is only a loss, or no trial of many seeds would count."""
        objective, log = self._objective, self._schedule.log
        if not trial.candidate or objective.is_withdrawn(self._schedule, trial.candidate):
            return None
        if objective.forfeits(log, trial.candidate, PURPOSE, trial.seeds) >= 0.5:
            return None
        return float(objective.samples(log, trial.candidate, PURPOSE, trial.seeds).mean())


def _rounds(seeds: int) -> Iterator[tuple[int, int]]:
    """How many trials each round has, and how many seeds each of them plays. The last round is cut short."""
    played, count = 0, _ROUND
    while count == _ROUND:
        pairs = max(round((_GROWTH if played < _EARLY_SEEDS else _LATE_GROWTH) * played / _ROUND), 1)
        if count := min((seeds - played) // pairs, _ROUND):
            yield count, pairs
        played += count * pairs
