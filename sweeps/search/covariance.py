"""What the regression believes about how a result depends on the parameters, before it has seen any.

A result is the sum of a curve for each parameter, a quadratic in all, a bowl round the start, and a smooth rest.
The bowl lets all parameters learn together what straying costs. The rest has axes of its own, which can turn to follow
a ridge. Each setting below is in standard deviations from its usual value.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.spatial.distance import cdist

from ..stats.tally import Floats
from .cube import Cube

_LEVEL = 2.0
_CURVES, _QUADRATIC, _BOWL, _REST = 1.0, 1.0, 2.0, 2.0
_STRETCH, _TURN, _RELEVANCE, _DECAY = 0.8, 2.0, 0.4, 2.8
_ORDERS = np.arange(1, 7)  # of the Legendre polynomials that make a curve
_ROUGHNESS = np.log(np.maximum(_ORDERS, 2) / 2)


def settings_type(cube: Cube) -> np.dtype[np.void]:
    size, ranges = len(cube.names), int(cube.is_range.sum())
    shapes = dict.fromkeys(["curves", "decay", "quadratic", "rest", "stretch", "scatter", "luck", "noise"], ())
    arrays = {"orders": len(_ORDERS), "relevance": size, "stretches": size, "turn": (ranges, ranges)}
    return np.dtype([(name, float, shape) for name, shape in (shapes | arrays).items()])


class Covariance:
    """Between the results at any points, under one record of settings."""

    def __init__(self, cube: Cube, settings: Any) -> None:
        size, self._ranges = len(cube.names), int(cube.is_range.sum())
        ranges, lists = np.flatnonzero(cube.is_range), np.flatnonzero(~cube.is_range)
        # A range has one input, and a list has one for each choice.
        self._owners = np.concatenate([ranges, lists.repeat(cube.choices[lists])])
        self._choices = np.concatenate([np.arange(count) for count in cube.choices])
        self._term_owners = np.concatenate([ranges.repeat(len(_ORDERS)), self._owners[self._ranges :]])
        relevance = np.exp(_RELEVANCE * settings["relevance"]) / math.sqrt(size)
        by_order = np.sqrt(2 * _ORDERS + 1) * np.exp(
            settings["orders"] / 2 - _ROUGHNESS * (_DECAY + 0.7 * settings["decay"])
        )
        by_term = np.concatenate([np.tile(by_order, self._ranges), np.full(len(self._choices), by_order[0])])
        self._heights = _CURVES * math.exp(settings["curves"]) * relevance[self._term_owners] * by_term
        self._bends = math.sqrt(_QUADRATIC * math.exp(settings["quadratic"])) * relevance[self._owners]
        self._start, self._depths = cube.start, _BOWL * relevance**2 * cube.is_range
        stretches = _STRETCH * np.exp(0.7 * settings["stretch"] + settings["stretches"] / 2) * relevance
        self._stretches = stretches[self._owners]
        # Many parameters have very many ways to turn, which would fit the noise.
        self._turnable = _TURN * (1 - np.eye(self._ranges)) / size**2
        self._turn = np.eye(self._ranges) + settings["turn"] * self._turnable
        self._rest = (_REST * math.exp(settings["rest"])) ** 2

    def between(self, first: Floats, second: Floats) -> Floats:
        return self._parts(first, second)[0]

    def with_slopes(self, points: Floats) -> tuple[Floats, Any]:
        """Among the points; and a function that turns slopes by its entries into slopes by the settings."""
        whole, products, rest, fall = self._parts(points, points)

        def add_slopes(by_entry: Floats, slopes: Any) -> None:
            terms, bent, stretched, turned = self._features(points)
            by_term = 2 * np.sum(by_entry @ terms * terms, axis=0)
            by_bend = 4 * np.sum((by_entry * products) @ bent * bent, axis=0)
            pulls = by_entry * fall
            by_turned = pulls @ turned - pulls.sum(axis=1, keepdims=True) * turned
            by_stretch = np.sum(self._turned(by_turned, self._turn.T) * stretched, axis=0)
            by_order = by_term[: self._ranges * len(_ORDERS)].reshape(-1, len(_ORDERS)).sum(axis=0)
            by_order[0] += by_term[self._ranges * len(_ORDERS) :].sum()
            by_turn = by_turned[:, : self._ranges].T @ stretched[:, : self._ranges]
            by_relevance = np.bincount(self._term_owners, by_term) + np.bincount(self._owners, by_bend + by_stretch)
            bowls = self._bowls(points)
            by_relevance += 4 * bowls.sum(axis=1) @ by_entry @ bowls
            slopes["curves"] += by_term.sum()
            slopes["orders"] += by_order / 2
            slopes["decay"] -= 0.7 * by_order @ _ROUGHNESS
            slopes["quadratic"] += by_bend.sum() / 2
            slopes["rest"] += 2 * np.vdot(by_entry, rest)
            slopes["stretch"] += 0.7 * by_stretch.sum()
            slopes["stretches"] += np.bincount(self._owners, by_stretch) / 2
            slopes["turn"] += by_turn * self._turnable
            slopes["relevance"] += _RELEVANCE * by_relevance

        return whole, add_slopes

    def _parts(self, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        (terms, bent, _, turned), (other_terms, other_bent, _, other_turned) = map(self._features, (first, second))
        nearness, products = 1 / (1 + cdist(turned, other_turned, "sqeuclidean") / 4), bent @ other_bent.T
        rest = self._rest * nearness**2  # the rational quadratic, which is smooth near a peak and yet has many scales
        bowl = np.outer(self._bowls(first).sum(axis=1), self._bowls(second).sum(axis=1))
        return _LEVEL**2 + terms @ other_terms.T + products**2 + bowl + rest, products, rest, 2 * rest * nearness

    def _features(self, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        inputs, ranges = points[:, self._owners], self._ranges
        inputs[:, ranges:] = inputs[:, ranges:] == self._choices
        curves = legvander(inputs[:, :ranges], len(_ORDERS))[..., 1:].reshape(len(points), -1)
        terms, stretched = np.hstack([curves, inputs[:, ranges:]]) * self._heights, inputs * self._stretches
        return terms, inputs * self._bends, stretched, self._turned(stretched, self._turn)

    def _bowls(self, points: Floats) -> Floats:
        return np.asarray((points - self._start) ** 2 * self._depths)

    def _turned(self, inputs: Floats, turn: Floats) -> Floats:
        return np.hstack([inputs[:, : self._ranges] @ turn.T, inputs[:, self._ranges :]])
