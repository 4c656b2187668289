"""A space as the regression sees it: a point has a number from -1 to 1 for each range, and an index for each list."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution

from ..stats.tally import Floats
from .space import Distribution, Space

_DIGITS = 4  # of a range or, if it is logarithmic, of a value. No search resolves more, and they are hard to read


class Cube:
    def __init__(self, space: Space) -> None:
        self.names, self._distributions = [*space.distributions], [*space.distributions.values()]
        self.choices = np.array([len(getattr(one, "choices", ())) for one in self._distributions])  # 0 for a range
        self.is_range = self.choices == 0
        self.steps = np.array([*map(_step, self._distributions)])
        self.start, self._start_params = self.point(space.start), space.start

    def point(self, params: Mapping[str, Any]) -> Floats:
        return np.array([_place(one, params[name]) for name, one in zip(self.names, self._distributions, strict=True)])

    def params(self, point: Floats) -> dict[str, Any]:
        """Rounded, except where the point is at the start: a default that is kept must stay the default."""
        axes = zip(self.names, self._distributions, point, self.start, strict=True)
        return {
            name: self._start_params[name] if place == start else _typed(one, place) for name, one, place, start in axes
        }

    def uniform(self, random: np.random.Generator, count: int) -> Floats:
        shares = random.random((count, len(self.names)))
        return self.snapped(np.where(self.is_range, 2 * shares - 1, np.floor(shares * self.choices)))

    def snapped(self, points: Floats) -> Floats:
        """The nearest points that the space has."""
        columns = [
            column if isinstance(one, CategoricalDistribution) else _place(one, _values(one, column))
            for one, column in zip(self._distributions, points.T, strict=True)
        ]
        return np.column_stack(columns)

    def line(self, through: Floats, axis: int, count: int) -> Floats:
        """In order, the points that differ from one only in this parameter. It is among them."""
        points = np.tile(through, ((self.choices[axis] or count) + 1, 1))
        points[1:, axis] = np.linspace(-1, 1, count) if self.is_range[axis] else np.arange(self.choices[axis])
        points[1:, axis] = self.snapped(points[1:])[:, axis]
        return np.unique(points, axis=0)


def _scaled(distribution: Any, values: Any) -> Any:
    return np.log(values) if distribution.log else values


def _ends(distribution: Any) -> tuple[float, float]:
    """Half a step beyond the first and the last value, so that they are drawn as often as the others."""
    half = (distribution.step or 0) / 2
    return _scaled(distribution, distribution.low - half), _scaled(distribution, distribution.high + half)


def _step(distribution: Distribution) -> float:
    """Between neighbouring values, or 0. On a logarithmic scale, that of the average value."""
    if isinstance(distribution, CategoricalDistribution) or not distribution.step:
        return 0.0
    return 2 * distribution.step / (distribution.high - distribution.low + distribution.step)


def _place(distribution: Distribution, values: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.to_internal_repr(values)
    low, high = _ends(distribution)
    return (2 * _scaled(distribution, values) - low - high) / (high - low or 1)


def _values(distribution: Any, places: Any) -> Any:
    low, high = _ends(distribution)
    values = (low + high + np.clip(places, -1, 1) * (high - low)) / 2
    values = np.exp(values) if distribution.log else values
    if distribution.step:
        values = distribution.low + distribution.step * np.round((values - distribution.low) / distribution.step)
    return np.clip(values, distribution.low, distribution.high)


def _typed(distribution: Distribution, place: float) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.to_external_repr(place)
    value, width = float(_values(distribution, place)), distribution.high - distribution.low
    size = min(value, width) if distribution.log else width
    digits = 12 if distribution.step or not size else _DIGITS - math.ceil(math.log10(size))
    return distribution.to_external_repr(min(max(round(value, digits), distribution.low), distribution.high))
