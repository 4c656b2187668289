"""A Gaussian process of the results over the space, which is fitted a little further whenever results arrive."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.special import expit

from ..stats.tally import Floats
from .covariance import Covariance, settings_type
from .cube import Cube

_SCATTER = 0.03  # how far a point's true result lies off any smooth surface
_LUCK = 0.15  # what one seed adds to every point that plays it
_NOISE = 0.7  # of one match's amount, in units of the amounts' spread
_TRUST = 16  # matches that a guess at a variance is worth
_TAIL = 10.0  # spreads, beyond which amounts are drawn in, so that a few disasters do not shape the whole model
_PLUNGE = 0.3  # for one parameter. With more it is less, since it spoils the adding up of their effects
_DAMPING = 0.6


class Results(NamedTuple):
    """A row for each trial."""

    points: Floats
    means: Floats
    variances: Floats  # of the means; NaN for a single seed
    matches: Floats
    first_seeds: Floats  # equal for trials that played the same seeds

    def column(self, index: int) -> Results:
        """Where the means and their variances have one for each scenario."""
        return self._replace(means=self.means[:, index], variances=self.variances[:, index])


class Regression:
    """It works in units of its own: nearly logits for shares, and spreads from the median for other amounts."""

    def __init__(self, cube: Cube, is_share: bool) -> None:
        self._cube, self._is_share, self._type = cube, is_share, settings_type(cube)
        self._settings = np.zeros(self._type.itemsize // 8)
        self._steps = np.full(len(self._settings), 0.3)
        self._precisions = self._pulls = np.zeros(0)  # of the normal observations that stand for the shares
        self._plunge = _PLUNGE / len(cube.names)
        self._centre = self._spread = 0.0
        self.latest_noise = 1.0  # the variance of the last trial's result

    def fit(self, results: Results, steps: int) -> None:
        """`results` must begin with those of the last call. The settings climb their posterior by Rprop."""
        if self._is_share:
            self._add_stand_ins(Results(*(column[len(self._pulls) :] for column in results)))
        else:
            self._scale_amounts(results)
        self._points = results.points
        self._steps, before = np.maximum(self._steps, 0.1), np.zeros(len(self._settings))
        for _ in range(steps):
            signs = np.sign(self._solve(results))
            self._steps = np.clip(self._steps * np.choose(np.int8(signs * before + 1), [0.5, 1, 1.2]), 0.01, 0.5)
            self._settings, before = np.clip(self._settings + self._steps * signs, -6, 6), signs

    def mean(self, points: Floats) -> Floats:
        return np.asarray(self._covariance.between(points, self._points) @ self._weights)

    def joint(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean at each point, and the covariance between them."""
        across = self._covariance.between(self._points, points)
        explained = solve_triangular(self._factor, across, lower=True, check_finite=False)
        return self._weights @ across, self._covariance.between(points, points) - explained.T @ explained

    def noise(self, values: Floats, matches: int) -> Floats:
        """The variance of a new trial's result, where the truth is one of these values."""
        settings = self._settings.view(self._type)[0]
        if self._is_share:
            chances, slopes = _link(np.clip(values, -4, 8), self._plunge)
            per_match = 1 / (chances * (1 - chances) * slopes**2)
        else:
            per_match = np.full(len(values), self._noise * _variance(1, settings["noise"]))
        return per_match / matches + _variance(_SCATTER, settings["scatter"])

    def in_users_units(self, values: Floats) -> Floats:
        if self._is_share:
            return _link(values, self._plunge)[0]
        return self._centre + self._spread * _TAIL * np.sinh(values / _TAIL)

    def _scale_amounts(self, results: Results) -> None:
        self._centre = float(np.median(results.means))
        self._spread = float(np.abs(results.means - self._centre).mean())
        unit = self._spread or 1.0
        scaled = (results.means - self._centre) / (unit * _TAIL)
        self._amounts = _TAIL * np.arcsinh(scaled)
        # A trial's own variance counts as far as it has matches to show it, and that of all trials for the rest.
        weights = np.where(np.isnan(results.variances), 0, results.matches)
        seen = weights * np.nan_to_num(results.variances) * results.matches / unit**2 / (1 + scaled**2)
        self._noise = float((seen.sum() + _TRUST * _NOISE**2) / (weights.sum() + _TRUST))
        self._noises = (seen + _TRUST * self._noise) / (weights + _TRUST) / results.matches

    def _add_stand_ins(self, new: Results) -> None:
        mean, variance = np.zeros(len(new.points)), np.full(len(new.points), 2.0)
        if len(self._pulls) and len(new.points):
            mean, covariance = self.joint(new.points)
            variance = np.maximum(covariance.diagonal(), 0) + _SCATTER**2
        precisions, pulls = _stand_ins(new, mean, variance, new.matches / 4, self._plunge)
        self._precisions, self._pulls = np.append(self._precisions, precisions), np.append(self._pulls, pulls)

    def _solve(self, results: Results) -> Floats:
        """Condition on the results. Returns the slope of the log posterior by each setting."""
        settings, slopes = self._settings.view(self._type)[0], -self._settings
        self._covariance = Covariance(self._cube, settings)
        among, add_slopes = self._covariance.with_slopes(results.points)
        per_seed, scatter = _variance(_LUCK, settings["luck"]), _variance(_SCATTER, settings["scatter"])
        roots = results.matches**-0.5
        luck = (results.first_seeds[:, None] == results.first_seeds) * np.outer(per_seed * roots, roots)
        if self._is_share:
            values, noise = self._pulls / self._precisions, 1 / self._precisions
        else:
            values, noise = self._amounts, self._noises * _variance(1, settings["noise"])
        self.latest_noise = float(noise[-1] + scatter)
        among += luck
        np.fill_diagonal(among, among.diagonal() * (1 + 1e-9) + scatter + noise)
        self._factor = cholesky(among, lower=True, check_finite=False)
        inverse = lapack.dpotri(self._factor, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        self._weights = inverse @ values
        by_entry, named = (np.outer(self._weights, self._weights) - inverse) / 2, slopes.view(self._type)[0]
        add_slopes(by_entry, named)
        named["luck"] += 2 * np.vdot(by_entry, luck)
        named["scatter"] += 2 * scatter * by_entry.trace()
        if self._is_share:
            unseen = 1 / inverse.diagonal()  # each trial's variance, given all the others
            others = values - self._weights * unseen, np.maximum(unseen - noise, 1e-6)
            precisions, pulls = _stand_ins(results, *others, self._precisions, self._plunge)
            self._precisions += _DAMPING * (precisions - self._precisions)
            self._pulls += _DAMPING * (pulls - self._pulls)
        else:
            named["noise"] += 2 * by_entry.diagonal() @ noise
        return slopes


def _variance(usual_deviation: float, setting: float) -> float:
    return (usual_deviation * math.exp(setting)) ** 2


def _link(values: Floats, plunge: float) -> tuple[Floats, Floats]:
    """The chance for each value, and the slope of its logit.

    Below zero the logit plunges ever faster, as it does for an agent that is set badly. The model then need not.
    """
    drop = plunge * np.exp(-np.maximum(values, -20))
    return expit(values - drop), 1 + drop


def _stand_ins(
    results: Results, mean: Floats, variance: Floats, old_precisions: Floats, plunge: float
) -> tuple[Floats, Floats]:
    """For each share, the normal observation that would move this belief about its value as far.

    Returns its precision, and its value times that. This is a step of expectation propagation.
    """
    # The chance of an uncertain value is about that of its mean times this.
    softening = 1 / np.sqrt(1 + np.pi / 8 * variance / (1 + variance * old_precisions))
    low, high = np.minimum(mean, -8), np.maximum(mean, 12)
    for _ in range(20):
        middle = (low + high) / 2
        chances, slopes = _link(softening * middle, plunge)
        is_above = middle > mean + variance * results.matches * (results.means - chances) * slopes
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    precisions = np.maximum(results.matches * softening * chances * (1 - chances) * slopes**2, 1e-4)
    return precisions, precisions * middle + (middle - mean) / variance
