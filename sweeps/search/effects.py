"""What each parameter does to the objective while the others keep their chosen values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..stats.intervals import Estimate
from ..stats.tally import Floats
from .model import Model
from .surface import Surface

_POINTS_OF_A_RANGE = 41
_DRAWS = 2000
_DOUBT = 2  # the model takes its own settings for certain, and so overrates what it knows of rarely played values
_ENDS = (0.025, 0.975)


@dataclass(frozen=True)
class Effect:
    is_range: bool
    values: list[Any]  # of the parameter, in order
    curve: Floats  # the objective at each, shaped [mean, low, high][value]
    effect: Estimate  # the objective at the value that looks best, less that at the one that looks worst
    alike: list[
        Any
    ]  # the values that are not shown to be worse than the chosen one. Of a range, the ends of those next to it


@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def effects_at(model: Model, chosen: Mapping[str, Any]) -> dict[str, Effect]:
    """The largest first. There are none while the trials are too few to tell the parameters apart."""
    if len(model.played) <= len(chosen):
        return {}
    surface, point = model.settled(), model.cube.point(chosen)
    effects = {name: _effect(model, surface, point, axis) for axis, name in enumerate(model.cube.names)}
    return dict(sorted(effects.items(), key=lambda item: -item[1].effect.value))


def _effect(model: Model, surface: Surface, chosen: Floats, axis: int) -> Effect:
    cube = model.cube
    line = np.array([point for point in cube.line(chosen, axis, _POINTS_OF_A_RANGE) if model.is_allowed(point)])
    values = [cube.params(point)[cube.names[axis]] for point in line]
    draws = surface.draws(line, np.random.default_rng(axis), _DRAWS, _DOUBT)
    means, here = draws.mean(axis=0), int(np.abs(line[:, axis] - chosen[axis]).argmin())
    gains = draws[:, means.argmax()] - draws[:, means.argmin()]
    is_alike = np.quantile(draws - draws[:, [here]], _ENDS[1], axis=0) >= 0
    if cube.is_range[axis]:
        breaks = np.cumsum(~is_alike)
        is_alike &= breaks == breaks[here]
    curve = np.vstack([means, np.quantile(draws, _ENDS, axis=0)])
    effect = Estimate(float(gains.mean()), *map(float, np.quantile(gains, _ENDS)))
    alike = [value for value, is_in in zip(values, is_alike, strict=True) if is_in]
    return Effect(
        bool(cube.is_range[axis]), values, curve, effect, [alike[0], alike[-1]] if cube.is_range[axis] else alike
    )
