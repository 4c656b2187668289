"""95% intervals for scores and means."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .tally import Floats

Z = NormalDist().inv_cdf(0.975)
_ROUNDING = 1e-12  # of a mean. Equal samples leave an error of this size


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, which is None where the data say nothing of the spread."""

    value: float
    low: float | None
    high: float | None

    @property
    def half_width(self) -> float:
        """Of an interval that is symmetric, such as a mean's; 0 if there is none."""
        return 0.0 if self.high is None else self.high - self.value

    def within(self, least: float, most: float = math.inf) -> Estimate:
        """Without the impossible part of the interval. The truth never lies there, so no confidence is lost."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def wilson(score: float, games: float) -> Estimate:
    """Wilson's interval, which stays within 0 and 1 and keeps a width at both ends."""
    pull = Z**2 / games
    centre = (score + pull / 2) / (1 + pull)
    half = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return Estimate(score, min(max(centre - half, 0.0), score), max(min(centre + half, 1.0), score))


def share_of_variance(points: Any, games: Any, draws: Any) -> Any:
    """How much independent games vary with these draws, as a share of what they would without any.

    One draw is taken for a decided game, so that a run of draws does not leave an interval of ±0.
    """
    without_draws = points * (games - points) / np.maximum(games, 1)
    return 1 - np.maximum(draws - 1, 0) / 4 / np.maximum(without_draws, 1e-9)


def score_interval(points: float, games: float, variance: float, unseen_pairs: float = 1) -> Estimate:
    """Wilson's interval for as many independent games as would give the points this `variance`.

    A few pairs, or a run of equal ones, understate the variance. So it is raised by that of `unseen_pairs` pairs
    whose two matches go the same way, and by that of one more pair which defies the score altogether.
    """
    smoothed = (points + 0.5) / (games + 1)
    per_game = smoothed * (1 - smoothed)
    return wilson(points / games, per_game * games**2 / (variance + 4 * per_game * unseen_pairs + 1))


def mean_interval(mean: float, variance: float, degrees_of_freedom: int) -> Estimate:
    """Student's interval, given the variance of the mean."""
    if variance <= (_ROUNDING * mean) ** 2 or degrees_of_freedom < 1:
        return Estimate(mean, None, None)
    half = float(stdtrit(degrees_of_freedom, 0.975)) * math.sqrt(variance)
    return Estimate(mean, mean - half, mean + half)


def variance_of_mean(samples: Floats) -> float:
    """From independent samples, shaped [seed] or [scenario, seed]. It is 0 for a single seed."""
    strata = np.atleast_2d(samples)
    return float(strata.var(axis=1, ddof=1).mean() / strata.size) if strata.shape[1] > 1 else 0.0


def mean_of(samples: Floats, unseen_step: float = 0) -> Estimate:
    """From independent samples, shaped [seed] or [scenario, seed].

    `unseen_step` adds the variance of one sample that far from the mean, for samples that are mostly equal.
    """
    variance = variance_of_mean(samples) + (unseen_step / samples.size) ** 2
    return mean_interval(float(samples.mean()), variance, samples.size - len(np.atleast_2d(samples)))


def score_of(samples: Floats, repeats: float = 1) -> Estimate:
    """From each seed's mean score, shaped [seed] or [scenario, seed]. `repeats` seeds tell no more than one."""
    games = 2 * samples.size
    return score_interval(float(samples.mean()) * games, games, variance_of_mean(samples) * games**2, repeats**2)


def score_change(differences: Floats, repeats: float = 1) -> Estimate:
    """From each seed's difference of two scores. It is a score stretched over -1 to 1, and its interval stays there."""
    share = score_of((differences + 1) / 2, repeats)
    assert share.low is not None and share.high is not None
    return Estimate(float(differences.mean()), 2 * share.low - 1, 2 * share.high - 1)
