"""Where to play next, and which point is best, given a surface."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ..stats.tally import Floats
from .cube import Cube
from .surface import Surface, draw

type IsSafe = Callable[[Floats], NDArray[np.bool_]]

_CANDIDATES = 240
_RIVALS = 48  # draws of where the best point may be
_SCALES = (0.03, 0.8)  # of a mutation, where a range is 2 wide
_CLIMBS, _CLIMBERS = 4, 100
_DOUBT = 1.3  # times the model's variance, which leaves out that its own settings are uncertain
# The model is least to be trusted far from its good trials.
_DISTRUST = 0.7  # the log of a point's noise rises by this for each unit by which it falls short
_LEASH = 0.025  # what a peak loses for each squared standard deviation from the latest good trials
_NOISY = 0.1  # a trial's variance. Below it the leash slackens, or it would bias an exact answer
_LATEST = 72


class Proposer:
    """`is_allowed` may be slow, so it is asked only of points that are about to be taken."""

    def __init__(self, cube: Cube, is_allowed: Callable[[Floats], bool]) -> None:
        self._cube, self._is_allowed = cube, is_allowed
        self._best, self._rivals = cube.start, cube.start[None]

    def explore(self, random: np.random.Generator, count: int) -> Floats:
        """With nothing to go by: half of the points near the start, and half anywhere."""
        near = self._mutated(random, np.tile(self._cube.start, (_CANDIDATES, 1)), (0.2, 1))
        mixed = np.stack([self._cube.uniform(random, _CANDIDATES), near], axis=1).reshape(2 * _CANDIDATES, -1)
        taken = [point for _, point in zip(range(count), filter(self._is_allowed, mixed), strict=False)]
        return np.resize(taken or self._cube.start, (count, len(self._cube.start)))

    def propose(
        self,
        surface: Surface,
        played: Floats,
        is_safe: IsSafe,
        random: np.random.Generator,
        count: int,
        matches: int,
    ) -> Floats:
        self._best = self.climb(surface, played, random, _CLIMBS, is_safe)
        points = np.vstack([self._best, self._candidates(random, _leaders(surface, played))])
        points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
        points = points[is_safe(points)]
        if surface.target is not None:
            self._rivals = points[[self._first_allowed(points, one) for one in surface.draws(points, random, count)]]
            return self._rivals
        (regression,) = surface.regressions
        mean, covariance = regression.joint(points)
        rivals = [self._first_allowed(points, one) for one in draw(mean, covariance * _DOUBT, random, _RIVALS)]
        self._rivals = points[rivals]
        noise = regression.noise(mean, matches) * np.exp(np.minimum(_DISTRUST * (mean.max() - mean), 20))
        return points[self._most_telling(points, covariance, noise, rivals, count)]

    def climb(
        self, surface: Surface, played: Floats, random: np.random.Generator, steps: int, is_safe: IsSafe
    ) -> Floats:
        """The point of the highest merit that a short evolution finds."""
        points = np.vstack([_leaders(surface, played), self._best])
        centre, pulls = self._leash(surface, played[-_LATEST:])
        for step in range(steps + 1):
            merits = np.where(is_safe(points), surface.merit(points) - (points - centre) ** 2 @ pulls, -np.inf)
            best = points[self._first_allowed(points, merits)]
            parents = np.vstack([best, points[np.argsort(-merits, kind="stable")[:4]]])
            scales = (0.003, 0.5 - 0.4 * step / steps)
            children = self._mutated(random, random.choice(parents, _CLIMBERS), scales)
            points = np.vstack([parents, children])
        return np.asarray(best)

    def _leash(self, surface: Surface, latest: Floats) -> tuple[Floats, Floats]:
        """The middle of the good ones among these points, and how strongly it pulls along each parameter."""
        weights = softmax(2 * surface.merit(latest))
        centre = weights @ latest
        # The points that meet a target lie on a curve, and their middle need not.
        is_pulled = self._cube.is_range & (surface.target is None)
        strength = _LEASH * min(surface.regressions[0].latest_noise / _NOISY, 1)
        return centre, strength * is_pulled / (weights @ (latest - centre) ** 2 + 0.003)

    def _candidates(self, random: np.random.Generator, leaders: Floats) -> Floats:
        def some(points: Floats, share: float) -> Floats:
            return np.asarray(random.choice(points, round(share * _CANDIDATES)))

        # The difference of two good points tends to lie along a ridge.
        along = (some(leaders, 0.2) - some(leaders, 0.2)) * self._cube.is_range
        along = self._cube.snapped(self._best + along * random.uniform(0.1, 1, (len(along), 1)))
        parents = np.vstack([some(self._best[None], 0.35), some(leaders, 0.15), some(self._rivals, 0.2)])
        anywhere = self._cube.uniform(random, _CANDIDATES // 10)
        return np.vstack([along, self._mutated(random, parents, _SCALES), anywhere])

    def _mutated(self, random: np.random.Generator, parents: Floats, scales: tuple[float, float]) -> Floats:
        """Each in a random subset of its parameters, by a step of a random size."""
        count, size = parents.shape
        ranks = random.random(parents.shape).argsort(axis=1)
        is_changed = ranks < np.round(np.exp(random.uniform(-0.5, np.log(size + 0.49), (count, 1))))
        steps = random.standard_normal(parents.shape) * scales[0] * (scales[1] / scales[0]) ** random.random((count, 1))
        # A step that is too short for a whole number or a choice changes it now and then.
        changed = np.where(
            self._cube.is_range,
            parents + steps + random.uniform(-0.6, 0.6, parents.shape) * self._cube.steps,
            np.where(random.random(parents.shape) < 0.2 + np.abs(steps), self._cube.uniform(random, count), parents),
        )
        return self._cube.snapped(np.where(is_changed, changed, parents))

    def _most_telling(
        self, points: Floats, covariance: Floats, noise: Floats, rivals: list[int], count: int
    ) -> list[int]:
        """One by one, the points whose results would best tell the rivals from the first point, which is the best."""
        leads = covariance[rivals] - covariance[0]  # the covariance of each rival's lead with each point
        weights = 1 / np.sqrt(np.maximum(leads[np.arange(len(rivals)), rivals] - leads[:, 0], 1e-9))
        chosen = []
        for _ in range(count):
            variances = covariance.diagonal() + noise
            chosen.append(place := self._first_allowed(points, weights @ leads**2 / variances))
            shift = covariance[place] / variances[place]
            leads, covariance = (
                leads - np.outer(leads[:, place], shift),
                covariance - np.outer(covariance[place], shift),
            )
        return chosen

    def _first_allowed(self, points: Floats, merits: Floats) -> int:
        order = np.argsort(-merits, kind="stable")
        return int(next((place for place in order if self._is_allowed(points[place])), order[0]))


def _leaders(surface: Surface, played: Floats) -> Floats:
    return played[np.argsort(-surface.merit(played), kind="stable")[: max(len(played) // 4, 2)]]
