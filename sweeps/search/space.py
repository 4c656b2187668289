"""The search space: ranges and choices from the spec, or else those that the agent declares."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from ...sim.errors import InputError, unknown
from ..specs.dimension import Dimension
from ..specs.source import GivenSpec
from .objective import SCENARIO_PREFIX, Objective

MAX_GRID = 100_000

type Distribution = CategoricalDistribution | FloatDistribution | IntDistribution


@dataclass(frozen=True)
class Space:
    distributions: dict[str, Distribution]
    start: dict[str, Any]  # the first trial: the defaults, or the nearest point to them in the space

    def resolved(self) -> dict[str, Any]:
        return {name: _written(distribution) for name, distribution in self.distributions.items()}

    def grid(self, seed: int) -> list[dict[str, Any]]:
        """Every point but the start, in a seeded order, so that a sweep cut short has still looked everywhere."""
        axes = {name: _axis(name, distribution) for name, distribution in self.distributions.items()}
        if (size := math.prod(map(len, axes.values()))) > MAX_GRID:
            raise InputError(f"the grid has {size:,} points, over the limit of {MAX_GRID:,}.")
        places = np.unravel_index(np.random.default_rng(seed).permutation(size), [len(axis) for axis in axes.values()])
        points = (
            {name: axes[name][index] for name, index in zip(axes, place, strict=True)}
            for place in zip(*places, strict=True)
        )
        return [point for point in points if point != self.start]


def build_space(source: GivenSpec, objective: Objective, given: Mapping[str, Dimension] | None) -> Space:
    dimensions = given or declared_dimensions(objective)
    if not dimensions:
        raise source.error(f"{objective.player.agent} has no parameter left to search.", "space")
    distributions, start = {}, {}
    for name, dimension in dimensions.items():
        with source.blaming("space", name):
            distributions[name] = _distribution(objective, name, dimension)
            start[name] = _nearest(distributions[name], _typed(objective, name))
    return Space(distributions, start)


def declared_dimensions(objective: Objective) -> dict[str, Dimension]:
    """Every range and set of choices that the agent declares, but for parameters given with its name.

    In self-play, those of the first scenario come in their place, if it declares any.
    """
    of_scenario = objective.scenarios[0].ranges if objective.is_self_play else {}
    ranges = {SCENARIO_PREFIX + name: one for name, one in of_scenario.items()} or objective.player.ranges
    return {
        name: Dimension(choices=one) if isinstance(one, list) else Dimension(low=one[0], high=one[1])
        for name, one in ranges.items()
    }


def present_value(objective: Objective, name: str) -> Any:
    """What a parameter is without the search."""
    return _typed(objective, name)


def _typed(objective: Objective, name: str, *value: Any) -> Any:
    """A parameter's present value or, given another, that one as the agent or scenario takes it."""
    candidate = objective.candidate("", {name: value[0]} if value else {})
    values = candidate.entrant.player.values
    if name.startswith(SCENARIO_PREFIX):
        scenario = candidate.scenarios[0].definition
        values = {SCENARIO_PREFIX + key: known for key, known in scenario.overridable().items()}
        if (present := scenario.value_of(name.removeprefix(SCENARIO_PREFIX))) is not None:
            return present
    if name not in values:
        raise InputError(unknown("parameter", name, values))
    return values[name]


def _allowed(objective: Objective, name: str, value: Any) -> Any:
    """A value that the agent declares is in order, even if it refuses it together with its other defaults."""
    try:
        return _typed(objective, name, value)
    except InputError:
        parameters = objective.player.parameters
        if name in type(parameters).model_fields:
            bounds, kind = parameters.bounds(name), parameters.kind(name)
            if value in parameters.choices(name):
                return value
            if bounds and isinstance(value, int | float) and bounds[0] <= value == kind(value) <= bounds[1]:
                return kind(value)
        raise


def _distribution(objective: Objective, name: str, dimension: Dimension) -> Distribution:
    present = _typed(objective, name)
    if dimension.choices is not None:
        return CategoricalDistribution(
            [*dict.fromkeys(_allowed(objective, name, value) for value in dimension.choices)]
        )
    if type(present) not in (int, float):
        raise InputError("this is not a number, so give a list of choices.")
    if isinstance(present, int):
        dimension.check_whole_numbers()
    low, high = _allowed(objective, name, dimension.low), _allowed(objective, name, dimension.high)
    if dimension.step and not math.isclose(steps := (high - low) / dimension.step, round(steps)):
        raise InputError(f"steps of {dimension.step:g} do not lead from {low:g} to {high:g}.")
    if isinstance(present, float):
        return FloatDistribution(low, high, dimension.log, dimension.step)
    if dimension.step and dimension.step % 1:
        raise InputError("this is a whole number, so `step` must be one too.")
    return IntDistribution(low, high, dimension.log, int(dimension.step or 1))


def _nearest(distribution: Distribution, value: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return value if value in distribution.choices else distribution.choices[0]
    inside = min(max(value, distribution.low), distribution.high)
    return _step(distribution, round((inside - distribution.low) / distribution.step)) if distribution.step else inside


def _step(distribution: FloatDistribution | IntDistribution, number: int) -> float:
    return round(distribution.low + number * (distribution.step or 0), 12)


def _axis(name: str, distribution: Distribution) -> list[Any]:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    if not distribution.step:
        raise InputError(f"a grid needs a `step` or a list of choices for {name}.")
    steps = round((distribution.high - distribution.low) / distribution.step)
    return [_step(distribution, number) for number in range(min(steps, MAX_GRID) + 1)]


def _written(distribution: Distribution) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    extra = {"log": True} if distribution.log else {"step": distribution.step} if distribution.step else {}
    return {"low": distribution.low, "high": distribution.high, **extra}
