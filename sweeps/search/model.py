"""What the trials so far say of the objective, and of where the agent fails."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from optuna.trial import TrialState

from ..stats.intervals import variance_of_mean
from ..stats.tally import Floats
from ..store.match_log import MatchLog
from .cube import Cube
from .objective import Objective
from .regression import Regression, Results
from .space import Space
from .surface import Surface
from .trials import PURPOSE, Trial

# Scores are flat while the losing side has fewer points than this, or than this share of all.
_FLAT_POINTS, _FLAT_SHARE = 4, 0.01
_STEPS_TO_SETTLE = 30


class _Row(NamedTuple):
    point: Floats
    means: Floats
    variances: Floats
    matches: float
    first_seed: int


class Model:
    def __init__(self, log: MatchLog, objective: Objective, space: Space) -> None:
        self._log, self._objective, self.cube = log, objective, Cube(space)
        target, scenarios = objective.target, len(objective.scenarios)
        self._surface = Surface(self.cube, objective.is_share, target, scenarios)
        self._margin_surface = Surface(self.cube, False, None if target is None else 0, scenarios)
        self._risk = Regression(self.cube, True)
        self._rows, self._margins, self._failures = list[_Row](), list[_Row](), list[_Row]()
        self._is_allowed = lru_cache(maxsize=10_000)(self._is_taken)
        self._sum, self._matches = np.zeros(1), 0.0  # of all trials with a value
        self._steps = 0  # that the objective's fit has taken since it last missed any trials
        self.has_failures = False

    @property
    def has_results(self) -> bool:
        return bool(self._rows)

    @property
    def played(self) -> Floats:
        """The points of the trials that have a value."""
        return np.array([row.point for row in self._rows])

    def add(self, trial: Trial) -> None:
        if not trial.candidate:
            return
        objective, played = self._objective, (self._log, trial.candidate, PURPOSE, trial.seeds)
        has_failed = trial.state == TrialState.FAIL
        failures = 1.0 if has_failed else objective.forfeits(*played)
        self.has_failures |= failures > 0
        self._failures.append(self._row(trial, np.full((1, 1), failures), is_by_scenario=False))
        if has_failed:
            return
        is_by_scenario = objective.target is not None
        self._rows.append(row := self._row(trial, objective.signed_samples(*played), is_by_scenario))
        self._sum, self._matches = self._sum + row.means * row.matches, self._matches + row.matches
        if self._are_scores_flat():
            margins = objective.results(*played, "margin").mean(axis=1)
            if np.isfinite(margins).all():
                self._margins.append(self._row(trial, margins, is_by_scenario))

    def settled(self) -> Surface:
        """The objective, fitted to the end."""
        return self._fitted(_STEPS_TO_SETTLE - self._steps) if self._steps < _STEPS_TO_SETTLE else self._surface

    def guide(self, steps: int) -> Surface:
        """What the search should follow: the objective or, where one side wins nearly every match, the margin."""
        if self.has_failures:
            self._risk.fit(_results(self._failures).column(0), steps)
        if self._margins and self._are_scores_flat():
            self._margin_surface.fit(_results(self._margins), steps)
            self._steps = 0
            return self._margin_surface
        return self._fitted(steps)

    def is_allowed(self, point: Floats) -> bool:
        """Whether the agent and the scenarios take these values."""
        return self._is_allowed(tuple(point))

    def is_safe(self, points: Floats, tolerance: float = 0.15) -> NDArray[np.bool_]:
        """Whether the agent fails there about as seldom as at the safest of the points."""
        if not self.has_failures:
            return np.ones(len(points), bool)
        chances = self._risk.in_users_units(self._risk.mean(points))
        return np.asarray(chances <= chances.min() + tolerance)

    def _fitted(self, steps: int) -> Surface:
        self._surface.fit(_results(self._rows), steps)
        self._steps += steps
        return self._surface

    def _is_taken(self, point: tuple[float, ...]) -> bool:
        return self._objective.allowed_candidate("", self.cube.params(np.array(point))) is not None

    def _are_scores_flat(self) -> bool:
        fewest = np.min([self._sum, self._matches - self._sum])
        return self._objective.is_share and bool(fewest < max(_FLAT_POINTS, _FLAT_SHARE * self._matches))

    def _row(self, trial: Trial, samples: Floats, is_by_scenario: bool) -> _Row:
        groups: Sequence[Floats] = [*samples] if is_by_scenario else [samples]
        variances = [variance_of_mean(group) if trial.pairs > 1 else np.nan for group in groups]
        matches = trial.pairs * self._objective.matches_per_seed / len(groups)
        means = np.array([group.mean() for group in groups])
        return _Row(self.cube.point(trial.params), means, np.array(variances), matches, trial.first_pair)


def _results(rows: Sequence[_Row]) -> Results:
    return Results(*map(np.array, zip(*rows, strict=True)))
