"""Which matches a ladder plays: a few against every opponent, and then those that narrow its intervals most.

It goes in rounds, and each is planned from the results of those before it. So the plan depends on the seed alone.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from .intervals import Z
from .ratings import ELO_PER_LOGIT, Ratings, fit_ratings
from .tally import Floats, Ints, Matches, Tally, laplacian, tally_rows

type Mask = NDArray[np.bool_]

TIER_GAP = 400  # Elo. Agents that are surely further apart than this tell little about each other
_FIRST_PAIRS, _FIRST_PAIRS_EACH = 4, 2  # against each opponent: in all, and on each scenario
_PAIRS_TO_SHOW_A_REPEAT = 8  # on each scenario
_UPSET_SCORE, _UPSET_ODDS, _MOST_UPSET_MATCHES = 1 / 3, 100, 512
_SURE_DEVIATIONS = 3.3  # for stopping early. Haybittle and Peto's bound, which leaves a final 95% interval valid
_MOST_EFFORT = 10  # for one agent, as a multiple of the matches that equal opponents would take
_PICKS = 24  # into which those matches are cut
_AIM = 0.985  # of the wanted width, which saves a last round that would play next to nothing
_SHARED_WEIGHT, _MEAN_SHIFTS = 2, 3  # for the headroom of a new ladder
_VAGUE_ELO = 10_000


@dataclass(frozen=True)
class Goal:
    """Agents are numbered."""

    is_active: Mask  # a retired agent's matches still count, but it plays no more
    is_new: Mask
    scenarios: int
    within: float  # Elo, either way
    seed: int = 0
    versions: Sequence[tuple[int, int]] = field(default_factory=list)  # a newcomer, and its previous version

    @property
    def is_new_ladder(self) -> bool:
        return np.array_equal(self.is_new, self.is_active)

    @property
    def even_matches(self) -> float:
        """How many it takes to measure a lead over an equal opponent to within the goal."""
        return (2 * Z * ELO_PER_LOGIT / self.within) ** 2


def place(goal: Goal, pairs: Ints, play: Callable[[Ints], Sequence[Tally]]) -> Ints:
    """`pairs` is symmetric: how many each pairing has played on each scenario. Returns it as it stands at the end.

    `play` must bring the pairings up to the numbers given, and return a tally of those pairs for each scenario.
    """
    first = max(math.ceil(_FIRST_PAIRS / goal.scenarios), _FIRST_PAIRS_EACH)
    wanted: Ints = np.maximum(pairs, first * _among(goal.is_active))
    while True:
        pairs, tallies = wanted, play(wanted)
        with threadpool_limits(1):  # more threads would round differently
            wanted = pairs + _Round(goal, pairs, tallies).plan()
        if np.array_equal(wanted, pairs):
            return pairs


def ladder_tally(matches: Matches, rows: Ints, agents: int) -> Tally:
    """Each pairing has seeds of its own, so the pairings are independent."""
    tally = tally_rows(matches, rows, agents)
    return replace(tally, covariance=laplacian(tally.pairing_variance))


def ladder_ratings(total: Tally, is_active: Mask) -> tuple[Ratings, Ints]:
    """The ratings, and each agent's tier or else -1. Zero is the mean of the largest tier, which is usually everyone.

    An agent that loses nearly every match cannot be measured closely, and as part of the mean it would blur all others.
    """
    ratings = fit_ratings(total, prior=1, paired=True)
    order = np.flatnonzero(is_active)[np.argsort(-ratings.elo[is_active], kind="stable")]
    upper, lower, covariance = order[:-1], order[1:], ratings.covariance
    deviations = np.sqrt(covariance[upper, upper] + covariance[lower, lower] - 2 * covariance[upper, lower])
    tier = np.full(len(is_active), -1)
    tier[order] = np.r_[0, np.cumsum(ratings.elo[upper] - ratings.elo[lower] - Z * deviations > TIER_GAP)]
    sizes = np.bincount(tier[order])
    reference = tier == sizes.argmax() if sizes.max() > 1 else is_active
    return ratings.relative_to(reference / reference.sum()), tier


def _among(agents: Mask) -> Mask:
    return np.outer(agents, agents) & ~np.eye(len(agents), dtype=bool)


class _Round:
    def __init__(self, goal: Goal, pairs: Ints, tallies: Sequence[Tally]) -> None:
        self.goal, self.pairs, self.total = goal, pairs, reduce(add, tallies)
        self.ratings, self.tier = ladder_ratings(self.total, goal.is_active)
        self.chance = expit((self.ratings.elo[:, None] - self.ratings.elo) / ELO_PER_LOGIT)
        self.repeats = np.all([tally.repeated_pairs > 0 for tally in tallies], axis=0)

    def plan(self) -> Ints:
        """How many more pairs each pairing is to play."""
        is_unsure = np.where(
            self.repeats, self.pairs < _PAIRS_TO_SHOW_A_REPEAT, self._possible_upsets() | self._undecided_versions()
        )
        doubled = is_unsure & _among(self.goal.is_active)
        more = self.pairs * (doubled | doubled.T)
        return more + self._narrowing(more)

    def _possible_upsets(self) -> Mask:
        """Whether an older, lower-rated agent may yet turn out to beat a newcomer, by Wald's sequential test."""
        games, points = self.total.games, self.total.points
        expected = self.chance.clip(0.5, 0.95)
        evidence = points * np.log(expected / _UPSET_SCORE) + (games - points) * np.log(
            (1 - expected) / (1 - _UPSET_SCORE)
        )
        is_beaten = games / 2 - points > _SURE_DEVIATIONS * np.sqrt(self.total.pairing_variance + 1)
        is_open = (evidence < math.log(_UPSET_ODDS)) & ~is_beaten & (games < _MOST_UPSET_MATCHES)
        return np.asarray(is_open & (self.chance >= 0.5) & np.outer(self.goal.is_new, ~self.goal.is_new))

    def _undecided_versions(self) -> Mask:
        total, is_open = self.total, np.zeros_like(self.repeats)
        for pairing in self.goal.versions:
            lead = abs(total.points[pairing] - total.games[pairing] / 2)
            is_sure = lead > _SURE_DEVIATIONS * math.sqrt(total.pairing_variance[pairing] + 1)
            is_open[pairing] = not is_sure and total.games[pairing] < self.goal.even_matches
        return is_open

    def _narrowing(self, planned: Ints) -> Ints:
        """Each agent whose interval is too wide picks the opponent that narrows those intervals most, over and over."""
        goal, games, per_pair = self.goal, self.total.games, 2 * self.goal.scenarios
        same_tier = self.tier[:, None] == self.tier
        shares = same_tier / same_tier.sum(axis=1, keepdims=True)
        measured = self.ratings.relative_to(shares)
        excess = (measured.error**2 + self._headroom(measured)) / (goal.within / Z) ** 2
        played, more = games.sum(axis=1), np.zeros_like(self.pairs)
        is_useful = _among(goal.is_active) & ~self.repeats
        is_open = (excess > 1) & (played < _MOST_EFFORT * goal.even_matches) & is_useful.any(axis=1)
        if (is_open & goal.is_new).any():
            is_open &= goal.is_new

        size = max(round(goal.even_matches / _PICKS / per_pair), 1)
        per_match = self.chance * self.chance.T / ELO_PER_LOGIT**2  # Fisher's information
        per_pick = size * per_pair * per_match
        random = np.random.default_rng([goal.seed, int(self.pairs.sum())])
        now = _Forecast.of(games * per_match, shares)
        while is_open.any():
            then = _Forecast.of((games + (planned + more) * per_pair) * per_match, shares)
            is_open &= excess * then.variance > _AIM**2 * now.variance
            is_open &= more.sum(axis=1) * per_pair < played  # the ratings are too rough to plan further ahead
            gains = _of_differences(then.spread[is_open].T @ then.spread[is_open]) * per_pick
            gains *= random.uniform(1, 1.01, gains.shape) / (1 + per_pick * _of_differences(then.covariance))
            for agent in np.flatnonzero(is_open):
                opponent = np.where(is_useful[agent], gains[agent], -np.inf).argmax()
                more[[agent, opponent], [opponent, agent]] += size
                gains[opponent, agent] = -1  # the opponent takes its next best
        return more

    def _headroom(self, measured: Ratings) -> Floats:
        """What a new ladder adds to each agent's variance, so that it plays more now and newcomers play less.

        A newcomer moves the mean, which widens the intervals at the far end. And in a wide field, neighbours share
        much of their error. A strong newcomer inherits that part, and makes up for it only with many matches.
        """
        is_active = self.goal.is_active
        if not self.goal.is_new_ladder:
            return np.zeros(len(is_active))
        headroom: Floats = measured.error**2 * min(_MEAN_SHIFTS / is_active.sum(), 1)
        order = np.flatnonzero(is_active)[np.argsort(-self.ratings.elo[is_active], kind="stable")]
        upper, lower = order[:-1], order[1:]
        headroom[upper] += _SHARED_WEIGHT * measured.covariance[upper, lower].clip(0) * (measured.elo[upper] > 0)
        return headroom


class _Forecast(NamedTuple):
    """What the model expects of the ratings' errors."""

    covariance: Floats
    spread: Floats  # the covariance of each agent's distance from its tier's mean with each rating
    variance: Floats  # of that distance

    @classmethod
    def of(cls, information: Floats, shares: Floats) -> Self:
        covariance = np.linalg.inv(laplacian(information) + np.eye(len(shares)) / _VAGUE_ELO**2)
        shift = np.eye(len(shares)) - shares
        spread = shift @ covariance
        return cls(covariance, spread, np.einsum("ij,ij->i", spread, shift))


def _of_differences(covariance: Floats) -> Floats:
    """The variance of the difference between any two."""
    return np.asarray(np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance)
