"""Bradley-Terry ratings on the Elo scale. A draw is half a win."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from ...sim.errors import InputError
from .intervals import Estimate, share_of_variance
from .tally import Floats, Ints, Tally, laplacian

ELO_PER_LOGIT = 400 / math.log(10)
_LONGEST_STEP = 1.0
_MOST_STEPS = 200


@dataclass(frozen=True)
class Ratings:
    elo: Floats  # mean zero within each group
    covariance: Floats
    group: Ints  # agents of different groups are linked by no chain of matches

    @property
    def error(self) -> Floats:
        """One standard error."""
        return np.sqrt(np.maximum(np.diag(self.covariance), 0))

    def relative_to(self, shares: Floats) -> Ratings:
        """With another zero: the mean of all agents weighted by `shares`, or by its own row of them for each agent."""
        shift = np.eye(len(self.elo)) - shares
        return Ratings(shift @ self.elo, shift @ self.covariance @ shift.T, self.group)


def fit_ratings(tally: Tally, prior: float, paired: bool) -> Ratings:
    """`prior` is the number of virtual draws for each agent, shared among its opponents."""
    met = tally.games > 0
    groups, group = connected_components(met, directed=False)
    if not prior and connected_components(tally.points > 0, connection="strong")[0] > groups:
        raise InputError("prior: with 0 there is no finite fit, as some agents dropped no point to the others.")
    share = 1 / np.maximum(met.sum(axis=1), 1)
    # One pair repeated n times weighs n pairs but tells no more than one, so its noise scales up. So does the prior,
    # where a pairing has nothing else.
    repeats = np.maximum(tally.repeated_pairs, 1)
    prior_repeats = np.where(2 * tally.repeated_pairs == tally.games, repeats, 1)
    draws = met * (share[:, None] + share) / 2 * prior_repeats
    games, points = tally.games + prior * draws, tally.points + prior * draws / 2
    same_group = group[:, None] == group
    centring = same_group / same_group.sum(axis=1)

    strength = np.zeros(len(games))
    for _ in range(_MOST_STEPS):
        chance = expit(strength[:, None] - strength)
        information = laplacian(games * chance * chance.T)
        # The likelihood is flat along each group's mean. Adding `centring` pins that at zero.
        inverse = np.linalg.inv(information + centring) - centring
        step = inverse @ (points * chance.T - points.T * chance).sum(axis=1)
        longest = np.abs(met * (step[:, None] - step)).max()
        strength += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
        if longest < 1e-9:
            break

    # The sandwich estimate. For pairs, it has the same allowance for unseen ones as `score_interval` makes.
    if paired:
        spread = tally.covariance + laplacian(met * 4 * chance * chance.T * repeats**2 + draws * prior_repeats)
    else:
        drawn = tally.outcomes[1] + tally.outcomes[1].T
        spread = laplacian(games * chance * chance.T * share_of_variance(points, games, drawn))
    covariance = inverse @ spread @ inverse
    return Ratings(strength * ELO_PER_LOGIT, covariance * ELO_PER_LOGIT**2, group)


def elo_of(score: Estimate, matches: float) -> Estimate:
    """The advantage that a score stands for.

    A clean sweep counts as a quarter point short, which keeps it finite. Nothing bounds it on the far side, so that
    end mirrors the near one, as on a leaderboard.
    """
    assert score.low is not None and score.high is not None
    share = min(max(score.value, 0.25 / matches), 1 - 0.25 / matches)
    elo, low, high = (ELO_PER_LOGIT * logit([share, score.low, score.high])).tolist()
    return Estimate(elo, low if score.value > 0 else 2 * elo - high, high if score.value < 1 else 2 * elo - low)
