"""The second level of search: the smallest change of the freed values that closes the gap between races."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import TrialState

from ....agents.agent import Player
from ....sim.errors import InputError, unknown
from ...play.fixture import NamedScenario
from ...play.progress import progress_bar
from ...search.objective import SCENARIO_PREFIX, Objective
from ...search.optimiser import Optimiser
from ...search.space import MAX_GRID, Distribution, Space, build_space
from ...specs.dimension import Dimension
from ...specs.source import GivenSpec
from .curves import Survey, gap

type Values = dict[str, Any]

_IN_FLIGHT = 4
_PENALTY = 20  # a gap one point over the tolerance costs as much as a change of 20%
_FINALISTS = 5
_FREE_STEPS = 20  # into which a range without a `step` is cut when a change is taken back


@dataclass(frozen=True)
class Freed:
    race: str
    key: str
    original: float
    distribution: Distribution

    def change(self, value: float) -> float:
        """As a share of the original or, if that is 0, of the highest choice."""
        return abs(value - self.original) / (self.original or max(self._choices) or 1)

    @cached_property
    def _choices(self) -> list[Any]:
        range_ = self.distribution
        if isinstance(range_, CategoricalDistribution):
            return list(range_.choices)
        steps = round((range_.high - range_.low) / range_.step) if range_.step else _FREE_STEPS
        values = [range_.low + (range_.high - range_.low) * step / max(steps, 1) for step in range(steps + 1)]
        return [round(value) if isinstance(self.original, int) else round(value, 12) for value in values]

    def nearest_choice(self) -> Any:
        return min(self._choices, key=self.change)

    def smaller_changes(self, value: float) -> list[float]:
        """The original, the choice halfway to it, and the next choice on the way."""
        low, high = sorted((value, self.original))
        between = [choice for choice in self._choices if low < choice < high]
        way = [*sorted(between, key=lambda choice: abs(choice - value)), self.original]
        return list(dict.fromkeys([way[-1], way[len(way) // 2], way[0]])) if value != self.original else []


def read_freed(
    source: GivenSpec, free: Mapping[str, Mapping[str, Dimension]], races: Mapping[str, NamedScenario], player: Player
) -> dict[str, Freed]:
    freed = {}
    for race, dimensions in free.items():
        if race not in races:
            raise source.error(unknown("race", race, races), "free", race)
        for key, dimension in dimensions.items():
            with source.blaming("free", race, key):
                freed[f"{race}: {key}"] = Freed(race, key, *_read_range(races[race], key, dimension, player))
    return freed


def _read_range(race: NamedScenario, key: str, dimension: Dimension, player: Player) -> tuple[float, Distribution]:
    original = race.definition.value_of(key)
    if type(original) not in (int, float) or key == "seconds":
        numbers = (name.removeprefix("actions.") for name in race.definition.overridable() if name != "seconds")
        raise InputError(unknown("number", key, numbers))
    if dimension.step and ((dimension.high or 0) - (dimension.low or 0)) / dimension.step > MAX_GRID:
        raise InputError(f"the range has over {MAX_GRID:,} steps. Give a larger `step`, or none.")
    try:
        space = build_space(
            GivenSpec(None), Objective(player, [], [race], "margin", 0), {SCENARIO_PREFIX + key: dimension}
        )
    except InputError as error:
        raise InputError(str(error).partition(": ")[2]) from None  # without the key that a sweep would have
    return original, space.distributions[SCENARIO_PREFIX + key]


@dataclass(frozen=True)
class Attempt:
    values: Values
    change: float
    gap: float


@dataclass(frozen=True)
class Rebalancing:
    races: Mapping[str, NamedScenario]
    freed: Mapping[str, Freed]
    tolerance: float

    @property
    def originals(self) -> Values:
        return {name: freed.original for name, freed in self.freed.items()}

    def changed(self, values: Values) -> list[NamedScenario]:
        """A race that is left as it was keeps its label, and so its stored runs."""
        changes = [(freed, values[name]) for name, freed in self.freed.items() if values[name] != freed.original]
        return [
            scenario.varied({freed.key: value for freed, value in changes if freed.race == race})
            for race, scenario in self.races.items()
        ]

    def attempt(self, survey: Survey, values: Values) -> Attempt:
        change = sum(freed.change(values[name]) for name, freed in self.freed.items())
        return Attempt(values, change, gap(survey.strengths(self.changed(values))))

    def search(self, survey: Survey, trials: int, journal: Path) -> list[Attempt]:
        """Optuna's trials, after the values as they are; then the best with as much taken back as can be."""
        attempts = [self.attempt(survey, self.originals), *self._trials(survey, trials, journal)]
        best = min(attempts, key=self._rank)
        while best.gap <= self.tolerance:
            smaller = [
                self.attempt(survey, best.values | {name: value})
                for name, freed in self.freed.items()
                for value in freed.smaller_changes(best.values[name])
            ]
            attempts += smaller
            if min([best, *smaller], key=self._rank) is best:
                break
            best = min(smaller, key=self._rank)
        return attempts

    def _trials(self, survey: Survey, trials: int, journal: Path) -> Iterator[Attempt]:
        distributions = {name: freed.distribution for name, freed in self.freed.items()}
        start = {name: freed.nearest_choice() for name, freed in self.freed.items()}
        optimiser = Optimiser(Space(distributions, start), "tpe", survey.seed, journal)
        with progress_bar("Searching", trials, "trials") as show:
            for first in range(0, trials, _IN_FLIGHT):
                asked = [optimiser.ask() for _ in range(first, min(first + _IN_FLIGHT, trials))]
                survey.strengths([race for values in asked for race in self.changed(values)])
                for number, values in enumerate(asked, first):
                    attempt = self.attempt(survey, values)
                    excess = max(attempt.gap - self.tolerance, 0)
                    optimiser.tell(number, TrialState.COMPLETE, -attempt.change - _PENALTY * excess)
                    show(number + 1)
                    yield attempt

    def _rank(self, attempt: Attempt) -> tuple[float, float, float]:
        return max(attempt.gap, self.tolerance), attempt.change, attempt.gap

    def pick(self, survey: Survey, attempts: Sequence[Attempt]) -> Values:
        """The first of the leaders that closes the gap on other seeds too, or else the one that comes closest."""
        distinct = {tuple(attempt.values.values()): attempt for attempt in attempts}
        again = []
        for finalist in sorted(distinct.values(), key=self._rank)[:_FINALISTS]:
            again.append(self.attempt(survey, finalist.values))
            if again[-1].gap <= self.tolerance:
                break
        return min(again, key=self._rank).values
