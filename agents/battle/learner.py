"""The paper's weight learner: each value of each parameter has a weight, which moves with the fitness it earns."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .formation import LEARNED, FormationParameters

NORMAL_RATE, SLOW_RATE = 200, 500
type Rate = float | Literal["variable"]
# The paper gives no floor, but a weight must stay positive to be a chance.
LEAST_WEIGHT = 0.01
WINDOW, WINS_IN_WINDOW = 20, 15


def values_of(name: str) -> Sequence[Any]:
    bounds = FormationParameters.bounds(name)
    return range(int(bounds[0]), int(bounds[1]) + 1) if bounds else FormationParameters.choices(name)


class WeightLearner:
    """`rate` is the paper's σ, which divides each update: the higher, the slower. No weight falls below `floor`."""

    def __init__(self, rate: Rate, dice: np.random.Generator, floor: float = LEAST_WEIGHT) -> None:
        self.rate, self.floor, self._dice = rate, floor, dice
        self._values = {name: values_of(name) for name in LEARNED}
        self.weights = {name: np.ones(len(values)) for name, values in self._values.items()}

    def propose(self) -> FormationParameters:
        """Each value is drawn with a chance in proportion to its weight."""
        drawn = {}
        for name, weights in self.weights.items():
            totals = weights.cumsum()
            drawn[name] = self._values[name][totals.searchsorted(self._dice.random() * totals[-1])]
        return FormationParameters(**drawn)

    def learn(self, played: FormationParameters, fitness: float) -> None:
        rate = self._variable_rate() if self.rate == "variable" else self.rate
        for name, weights in self.weights.items():
            index = self._values[name].index(getattr(played, name))
            weights[index] = max(weights[index] + len(weights) * fitness / rate, self.floor)

    def favourite(self) -> FormationParameters:
        heaviest = {name: self._values[name][int(weights.argmax())] for name, weights in self.weights.items()}
        return FormationParameters(**heaviest)

    def _variable_rate(self) -> float:
        """Slows from the normal rate to the slow one as the weights converge on one value of each parameter."""
        convergence = np.mean([weights.max() / weights.sum() for weights in self.weights.values()])
        return float(NORMAL_RATE + (SLOW_RATE - NORMAL_RATE) * convergence)


def absolute_performance(fitness: NDArray[np.float64]) -> int:
    """Games won."""
    return int((fitness > 0).sum())


def relative_performance(fitness: NDArray[np.float64]) -> float:
    return float(fitness.mean())


def turning_point(fitness: NDArray[np.float64]) -> int | None:
    """The first game, counted from 1, that ends a run of 20 with at least 15 wins."""
    games = range(WINDOW, len(fitness) + 1)
    return next((end for end in games if absolute_performance(fitness[end - WINDOW : end]) >= WINS_IN_WINDOW), None)
