"""The objective over the space, as regressions tell it."""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.linalg import cholesky

from ..stats.tally import Floats
from .cube import Cube
from .regression import Regression, Results

_NODES, _NODE_WEIGHTS = hermegauss(8)


class Surface:
    """Without a `target`, one regression of the objective. With one, a regression of each scenario's signed mean."""

    def __init__(self, cube: Cube, is_share: bool, target: float | None = None, scenarios: int = 1) -> None:
        self.target, self._is_share = target, is_share
        self.regressions = [Regression(cube, is_share) for _ in range(1 if target is None else scenarios)]

    def fit(self, results: Results, steps: int) -> None:
        """The means and their variances have a column for each regression."""
        for index, regression in enumerate(self.regressions):
            regression.fit(results.column(index), steps)

    def merit(self, points: Floats) -> Floats:
        """Higher where the objective is expected to be. Near a target, doubt is a loss too."""
        if self.target is None:
            return self.regressions[0].mean(points)
        beliefs = [regression.joint(points) for regression in self.regressions]
        at_nodes = [mean + np.outer(_NODES, np.sqrt(np.abs(among.diagonal()))) for mean, among in beliefs]
        return np.asarray(_NODE_WEIGHTS @ self._objective(at_nodes))

    def draws(self, points: Floats, random: np.random.Generator, count: int, doubt: float = 1) -> Floats:
        """What the objective may be at these points, shaped [draw, point]. `doubt` multiplies the model's variance."""
        beliefs = [regression.joint(points) for regression in self.regressions]
        return self._objective([draw(mean, doubt * among, random, count) for mean, among in beliefs])

    def _objective(self, by_regression: list[Floats]) -> Floats:
        means = [one.in_users_units(values) for one, values in zip(self.regressions, by_regression, strict=True)]
        if self.target is None:
            return means[0]
        miss: Floats = np.abs(np.array(means) - self.target).mean(axis=0)
        return 1 - 2 * miss if self._is_share else -miss


def draw(mean: Floats, covariance: Floats, random: np.random.Generator, count: int) -> Floats:
    """From a normal distribution, shaped [draw, variable]."""
    jitter = 1e-8 + 1e-6 * covariance.diagonal().max()
    factor = cholesky(covariance + jitter * np.eye(len(mean)), lower=True, check_finite=False)
    return np.asarray(mean + random.standard_normal((count, len(mean))) @ factor.T)
