"""Trials in flight on the pool, with the same outcome on any number of workers.

With K in flight, trial n is asked when exactly the trials up to n - K are told. It is looked at after fixed numbers
of pairs, and compared only with the best of those trials.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from optuna.trial import TrialState

from ...sim.errors import InputError
from ..play.progress import progress_bar
from ..play.schedule import Schedule
from ..stats.intervals import mean_of
from ..stats.tally import Floats
from .objective import Candidate, Objective, UnmeasuredError
from .optimiser import Optimiser

PURPOSE = "search"
_FEWEST_SAMPLES = 4  # seeds, over all scenarios, on which a trial may be pruned
_LOOKS = (16, 4, 2, 1)  # a trial is looked at after these fractions of its pairs: 1/16, 1/4, …


@dataclass(eq=False)
class Trial:
    number: int
    params: dict[str, Any]
    candidate: Candidate | None  # None if the agent or scenario refuses this combination of values
    rival: Trial | None = None  # the best trial told when this one was asked
    state: TrialState = TrialState.RUNNING
    pairs: int = 0  # requested so far
    value: float | None = None
    first_pair: int = 0

    @property
    def seeds(self) -> range:
        """The numbers of its pairs."""
        return range(self.first_pair, self.first_pair + self.pairs)


class Search:
    def __init__(
        self, schedule: Schedule, objective: Objective, optimiser: Optimiser, pairs: int, in_flight: int, prune: bool
    ) -> None:
        self._schedule, self._objective, self._optimiser, self._in_flight = schedule, objective, optimiser, in_flight
        early = {pairs // look for look in _LOOKS if pairs // look * len(objective.scenarios) >= _FEWEST_SAMPLES}
        self._looks = sorted({pairs} | {look for look in early if prune and look > 1})
        self._flying: deque[Trial] = deque()
        self._told: list[Trial] = []
        self._asked = self._reported = 0
        self._best: Trial | None = None
        self._rival_samples = lru_cache(maxsize=in_flight + 1)(self._samples)

    def run(self, trials: int, report: Callable[[Trial], object]) -> list[Trial]:
        """All the trials, in order. Each is given to `report` some time after it is told."""
        with progress_bar("Searching", trials, "trials") as show:
            while self._reported < trials:
                has_worked = self._take_turn(trials, report)
                self._take_results(wait=not has_worked)
                if self._reported:
                    show(self._reported)
                    self._schedule.seconds_to_come = self._schedule.worker_seconds * (trials / self._reported - 1)
        self._schedule.rest()
        return self._told

    def _take_results(self, wait: bool) -> None:
        played = {span.series.first for batch in self._schedule.step(wait) for span in batch.spans}
        for trial in self._flying if played or self._schedule.withdrawn else ():
            if trial.candidate and (trial.candidate.entrant.label in played or self._is_withdrawn(trial)):
                self._advance(trial)

    def _take_turn(self, trials: int, report: Callable[[Trial], object]) -> bool:
        """Do one thing, so that the workers are fed in between. What gives them work comes first. False if idle."""
        unreported = len(self._told) - self._reported
        has_room = len(self._flying) < self._in_flight and self._optimiser.can_ask
        if unreported < self._in_flight and has_room and self._asked < trials:
            self._flying.append(self._ask())
        elif unreported < self._in_flight and self._flying and self._flying[0].state != TrialState.RUNNING:
            self._told.append(self._tell(self._flying.popleft()))
        elif unreported:
            report(self._told[self._reported])
            self._reported += 1
        else:
            return False
        return True

    def _is_withdrawn(self, trial: Trial) -> bool:
        return bool(trial.candidate and self._objective.is_withdrawn(self._schedule, trial.candidate))

    def _tell(self, trial: Trial) -> Trial:
        self._optimiser.tell(trial.number, trial.state, trial.value, trial.pairs)
        if trial.state == TrialState.COMPLETE and (self._best is None or worth(trial) > worth(self._best)):
            self._best = trial
        return trial

    def _ask(self) -> Trial:
        trial = Trial(self._asked, self._optimiser.ask(), None, self._best)
        self._asked += 1
        trial.candidate = self._objective.allowed_candidate(f"trial {trial.number}", trial.params)
        if not trial.candidate:
            trial.state = TrialState.FAIL
            return trial
        if (told := self._optimiser.told_before(trial.number)) and told.last_step:
            trial.state, trial.pairs, trial.value = told.state, told.last_step, told.intermediate_values[told.last_step]
        self._advance(trial)
        return trial

    def _advance(self, trial: Trial) -> None:
        while trial.candidate and trial.state == TrialState.RUNNING:
            fixtures = self._objective.fixtures(trial.candidate, PURPOSE)
            if any(self._schedule.log.gaps(fixture.series, trial.seeds) for fixture in fixtures):
                if self._is_withdrawn(trial):
                    trial.state, trial.value = TrialState.FAIL, None
                return
            if trial.pairs:
                self._judge(trial)
            if trial.state == TrialState.RUNNING:
                look = next(look for look in self._looks if look > trial.pairs) if trial.rival else self._looks[-1]
                self._objective.request(self._schedule, trial.candidate, PURPOSE, range(trial.pairs, look))
                trial.pairs = look

    def _judge(self, trial: Trial) -> None:
        assert trial.candidate
        # Values under which the agent fails are not worth having, however well it plays in the other matches.
        if self._objective.forfeits(self._schedule.log, trial.candidate, PURPOSE, trial.seeds):
            trial.state, trial.value = TrialState.FAIL, None
            return
        try:
            samples = self._samples(trial)
        except UnmeasuredError:
            if not trial.number:  # probably a mistyped name
                raise
            trial.state, trial.value = TrialState.FAIL, None
            return
        trial.value = float(samples.mean())
        if trial.pairs == self._looks[-1]:
            trial.state = TrialState.COMPLETE
        elif trial.rival:
            lead = mean_of(samples - self._rival_samples(trial.rival)[:, : trial.pairs])
            if (lead.value if lead.high is None else lead.high) < 0:
                trial.state = TrialState.PRUNED

    def _samples(self, trial: Trial) -> Floats:
        assert trial.candidate
        return self._objective.samples(self._schedule.log, trial.candidate, PURPOSE, trial.seeds)


def nothing_worked() -> InputError:
    return InputError(
        "space: every trial failed: its values were refused, or the agent forfeited. Try `tiltyard check`."
    )


def worth(trial: Trial) -> float:
    """The value of a complete trial, and less than any such for the others."""
    return trial.value if trial.state == TrialState.COMPLETE and trial.value is not None else float("-inf")
