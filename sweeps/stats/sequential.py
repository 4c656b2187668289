"""The generalised sequential probability ratio test on pairs, as chess-engine testers run it.

`counts` are the numbers of pairs that scored 0, ½, 1, 1½ and 2 points. Where a match can end with any score from
0 to 1, they are for finer steps from 0 to 2.
"""

import math
from collections.abc import Sequence, Sized
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from .intervals import Estimate, Z, score_interval
from .ratings import ELO_PER_LOGIT, elo_of
from .tally import Floats

type Bounds = Literal["logistic", "normalized"]

_UNSEEN = 1e-3  # stands for an empty count, so that every hypothesis can be fitted
_T_PER_NORMALIZED_ELO = math.sqrt(2) / (2 * ELO_PER_LOGIT)
_MOST_ROUNDS = 100


def thresholds(alpha: float, beta: float) -> tuple[float, float]:
    """Wald's: the test stops when the ratio leaves this range."""
    return math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)


def log_likelihood_ratio(counts: Sequence[int], elo0: float, elo1: float, model: Bounds) -> float:
    """Of the likeliest distribution of pairs with the advantage `elo1` to the likeliest with `elo0`."""
    weights = np.maximum(counts, _UNSEEN * 5 / len(counts))
    fit = _fit_logistic if model == "logistic" else _fit_normalized
    null, alternative = (fit(weights / weights.sum(), elo) for elo in (elo0, elo1))
    return float(weights @ np.log(alternative / null))


def _scores(counts: Sized) -> Floats:
    return np.linspace(0, 1, len(counts))


def _fit_to_zero_mean(seen: Floats, values: Floats) -> Floats:
    """The likeliest distribution under which `values` average zero. It takes one Lagrange multiplier."""
    inside = 1 - 1e-13
    multiplier = brentq(
        lambda x: seen @ (values / (1 + x * values)), -inside / values.max(), -inside / values.min(), xtol=1e-14
    )
    return np.asarray(seen / (1 + multiplier * values))


def _fit_logistic(seen: Floats, elo: float) -> Floats:
    return _fit_to_zero_mean(seen, _scores(seen) - expit(elo / ELO_PER_LOGIT))


def _fit_normalized(seen: Floats, elo: float) -> Floats:
    """The condition (mean - ½) / deviation = t is linearised at the last fit, until that settles."""
    t, scores, fitted = elo * _T_PER_NORMALIZED_ELO, _scores(seen), np.full(len(seen), 1 / len(seen))
    for _ in range(_MOST_ROUNDS):
        squares = (scores - fitted @ scores) ** 2
        deviation = math.sqrt(fitted @ squares)
        before, fitted = fitted, _fit_to_zero_mean(seen, scores - 0.5 - t * (deviation + squares / deviation) / 2)
        if np.abs(fitted - before).max() < 1e-11:
            break
    return fitted


def pentanomial_elo(counts: Sequence[int]) -> Estimate:
    """With the testers' normal 95% interval, or Wilson's where that would be ±0 or endless."""
    pairs, scores = sum(counts), _scores(counts)
    score = float(scores @ counts) / pairs
    variance = float((scores - score) ** 2 @ counts) / pairs
    half = Z * math.sqrt(variance / pairs)
    if 0 < half < min(score, 1 - score):
        return elo_of(Estimate(score, score - half, score + half), math.inf)
    return elo_of(score_interval(2 * pairs * score, 2 * pairs, 4 * pairs * variance), 2 * pairs)
