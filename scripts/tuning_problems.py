"""A game whose chance of a win is a formula of the agent's parameters, so that the best values are known.

The first five formulas are from Rémi Coulom, "CLOP: Confident Local Optimization for Noisy Black-Box Parameter Tuning"
(2011). A power averages a formula over that many copies.
"""

import math
import random
from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

Params = dict[str, Any]


class Formula(NamedTuple):
    logit: Callable[[Params], float]
    space: Params  # as in a sweep's spec
    start: Params
    best: Params


def _log(x: float) -> float:
    return 2 * math.log(4 * x + 4.1) - 4 * x - 3


def _rosenbrock(x: float, y: float) -> float:
    a, b = 4 * x, 10 * y + 4
    return 1 - 0.1 * ((1 - a) ** 2 + (b - a**2) ** 2)


def _correlated(x: float, y: float) -> float:
    return 0.2 * sum(-(z**4) + z**3 - z**2 for z in (10 * (x + y + 0.1), x - y + 0.9)) + 0.1


def _power(formula: Callable[..., float], best: list[float], copies: int = 1) -> Formula:
    groups = [[f"x{copy}_{axis}" for axis in range(len(best))] for copy in range(copies)]
    names = [name for group in groups for name in group]
    return Formula(
        lambda params: fmean([formula(*(params[name] for name in group)) for group in groups]),
        {name: {"low": -1.0, "high": 1.0} for name in names},
        dict.fromkeys(names, 0.0),
        dict(zip(names, best * copies, strict=True)),
    )


def _with_idle(formula: Formula, ranges: int, lists: int) -> Formula:
    """With more parameters, which have no effect."""
    space = {
        f"idle{index}": {"low": 0.0, "high": 1.0} if index < ranges else [*"abc"] for index in range(ranges + lists)
    }
    start = {name: "a" if isinstance(dimension, list) else 0.5 for name, dimension in space.items()}
    return formula._replace(space=formula.space | space, start=formula.start | start)


def _mixed(params: Params) -> float:
    """Whole numbers, a logarithmic scale, and a choice on which the best depth depends."""
    depth, bonus = {"wide": (3, 0.0), "deep": (8, 0.5), "greedy": (1, -0.5)}[params["style"]]
    misses = [
        (params["depth"] - depth) / 5,
        math.log10(params["rate"] / 0.003) / 1.5,
        (params["scouts"] - 14) / 12,
        2 * (params["attack"] + params["retreat"] - 0.7),
        params["attack"] - params["retreat"] - 0.3,
    ]
    return 0.5 + bonus + 0.4 * params["book"] - sum(miss**2 for miss in misses)


_MIXED = Formula(
    _mixed,
    {
        "style": ["wide", "deep", "greedy"],
        "book": [False, True],
        "depth": {"low": 1, "high": 12},
        "scouts": {"low": 0, "high": 20},
        "rate": {"low": 0.0001, "high": 1.0, "log": True},
        "attack": {"low": 0.0, "high": 1.0},
        "retreat": {"low": 0.0, "high": 1.0},
    },
    {"style": "wide", "book": False, "depth": 4, "scouts": 5, "rate": 0.03, "attack": 0.5, "retreat": 0.5},
    {"style": "deep", "book": True, "depth": 8, "scouts": 14, "rate": 0.003, "attack": 0.5, "retreat": 0.2},
)

FORMULAS = {
    "log": _power(_log, [-0.525]),
    "rosenbrock": _power(_rosenbrock, [0.25, -0.3]),
    "correlated": _power(_correlated, [-0.5, 0.4]),
    "log5": _power(_log, [-0.525], 5),
    "rosenbrock5": _power(_rosenbrock, [0.25, -0.3], 5),
    "forty": _with_idle(_MIXED, ranges=28, lists=5),
    "idle": _with_idle(_power(_log, [-0.525], 2), ranges=1, lists=1),
}


def chance(formula: str, params: Params) -> float:
    return (1 + math.tanh(FORMULAS[formula].logit(params) / 2)) / 2


def play(match: Any) -> int:
    """The scenario names the formula. No two matches share their luck, not even on one seed."""
    side = [agent.name for agent in match.agents].index("tuned")
    params = match.agents[side].params
    is_won = random.Random(repr((match.seed, side, params))).random() < chance(match.scenario.name, params)
    return int(is_won != side)
