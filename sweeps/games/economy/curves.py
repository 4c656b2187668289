"""Each race's strength over time, and the gap between races."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ....sim.economy.scenario import EconomyScenario
from ....sim.errors import AgentError
from ...play.fixture import Entrant, Fixture, NamedScenario
from ...play.schedule import Schedule
from ...stats.intervals import Estimate
from ...stats.tally import Floats

RADIUS = 0.9
_RESAMPLES = 2000


@dataclass(frozen=True)
class Survey:
    """One agent's runs at each of several deadlines. They are stored, so none is made twice."""

    schedule: Schedule
    agent: Entrant
    seconds: Sequence[int]
    seed: int
    purpose: str
    runs: int

    def _fixtures(self, races: Sequence[NamedScenario]) -> list[Fixture]:
        scenarios = [race.varied({"seconds": seconds}) for race in races for seconds in self.seconds]
        return [Fixture(scenario, self.agent, None, self.seed, self.purpose) for scenario in scenarios]

    def strengths(self, races: Sequence[NamedScenario], description: str = "") -> Floats:
        """Shaped [race, deadline, run]. With a description, it shows its progress."""
        fixtures = self._fixtures(races)
        for fixture in {fixture.series: fixture for fixture in fixtures}.values():
            self.schedule.add(fixture, range(self.runs))
        for _ in self.schedule.play_with_progress(description) if description else self.schedule.play():
            pass
        log = self.schedule.log
        for fixture in fixtures:
            # One forfeit only lowers a run that is then left out of the average.
            if not self.agent.player.built_in and log.forfeited(fixture.series, range(self.runs)).all():
                raise AgentError(
                    f"{self.agent.label} forfeited every run on {fixture.scenario.label}. Try `tiltyard check`."
                )
        margins = [log.for_first(fixture.series, "margin", range(self.runs)) for fixture in fixtures]
        return np.reshape(margins, (len(races), len(self.seconds), self.runs))


def scenario_of(race: NamedScenario) -> EconomyScenario:
    return cast(EconomyScenario, race.definition)


def average(strengths: Floats) -> Floats:
    """Fayard's average over the last axis: of the runs that reach 90% of the best."""
    return np.asarray(strengths.mean(axis=-1, where=strengths >= RADIUS * strengths.max(axis=-1, keepdims=True)))


def gaps(strengths: Floats) -> Floats:
    """At each deadline, the share by which the weakest race's average falls short of the strongest's."""
    averages = average(strengths)
    strongest = averages.max(axis=0)
    return np.asarray((strongest - averages.min(axis=0)) / np.where(strongest > 0, strongest, 1))


def gap(strengths: Floats) -> float:
    return float(gaps(strengths).mean())


def gap_interval(strengths: Floats) -> Estimate:
    """By resampling whole runs, since a race meets the same seeds at each deadline. No interval if nothing varies."""
    dice = np.random.default_rng(0)
    races, _, runs = strengths.shape
    picks = dice.integers(runs, size=(_RESAMPLES, races, 1, runs))
    low, high = np.quantile([gap(np.take_along_axis(strengths, pick, axis=2)) for pick in picks], [0.025, 0.975])
    return Estimate(gap(strengths), *((float(low), float(high)) if high - low > 1e-12 else (None, None)))
