"""Opponent models: three features of an army, and a Gaussian Bayes classifier over them."""

import math
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...sim.battle.state import POINT, nearest
from ...sim.bits import count, members
from ...sim.documents import Model, read_document
from ...sim.kernel import Record, kernel
from .clusters import find_clusters
from .formation import SHAPE, FormationParameters
from .vectors import centre, length, place

MODELS_FILE = Path(__file__).with_name("models.yaml")
FEATURES = ("formations", "distribution", "distance")
# A feature that never varied in training must not rule a model out.
_LEAST_DEVIATION = (0.1, 0.001, 0.05)

MODEL = np.dtype(
    [("mean", "f8", len(FEATURES)), ("deviation", "f8", len(FEATURES)), ("log_scale", "f8"), ("formation", SHAPE)],
    align=True,
)


class OpponentModel(Model):
    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]
    formation: FormationParameters
    """The one learned against this opponent."""

    @classmethod
    def fit(cls, observations: NDArray[np.float64], formation: FormationParameters) -> Self:
        """From a row of FEATURES for each match."""
        mean, deviation = observations.mean(axis=0), np.maximum(observations.std(axis=0), _LEAST_DEVIATION)
        return cls(mean=mean.round(4).tolist(), deviation=deviation.round(4).tolist(), formation=formation)


class Models(Model):
    opening: FormationParameters
    """The formation in which the enemy is approached and observed."""
    opponents: dict[str, OpponentModel]

    def pack(self) -> bytes:
        """A MODEL record that holds only the opening, then one for each opponent."""
        records = np.zeros(1 + len(self.opponents), MODEL)
        records[0]["formation"] = tuple(self.opening.pack())
        for index, model in enumerate(self.opponents.values(), 1):
            # Rounded, as the last digit of a logarithm differs between machines.
            log_scale = round(-math.log(math.prod(model.deviation)), 6)
            records[index] = (model.mean, model.deviation, log_scale, tuple(model.formation.pack()))
        return records.tobytes()


@cache
def shipped_models() -> Models:
    return read_document(MODELS_FILE).validate(Models)


@kernel
def observe(state: Record, side: int, clusters: Record, rounds: int, features: Record) -> None:
    """An army's clusters; the share of its spread that is along x; its mean points from a unit to the nearest other."""
    army = state.alive[side]
    find_clusters(state, side, clusters, rounds)
    middle, spread_x, spread_y, gaps = centre(state, side, army), 0.0, 0.0, 0.0
    for unit in members(army):
        here = place(state, side, unit)
        spread_x += abs(here.real - middle.real)
        spread_y += abs(here.imag - middle.imag)
        if army != 1 << unit:
            gaps += length(
                place(state, side, nearest(state, side, state.x[side, unit], state.y[side, unit], unit)) - here
            )
    features[0] = clusters.count
    features[1] = spread_x / max(spread_x + spread_y, 1.0)
    features[2] = gaps / count(army) / POINT


@kernel
def classify(models: Record, features: Record) -> int:
    """The index of the likeliest of some MODEL records, with independent features and equal priors."""
    best, highest = 0, -np.inf
    for index in range(len(models)):
        log_likelihood = models[index].log_scale
        for feature in range(len(features)):
            surprise = (features[feature] - models[index].mean[feature]) / models[index].deviation[feature]
            log_likelihood -= surprise * surprise / 2
        if log_likelihood > highest:
            best, highest = index, log_likelihood
    return best
