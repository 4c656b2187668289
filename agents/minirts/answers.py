"""What an identifier can answer, and what a wrong answer costs."""

import numpy as np
from numpy.typing import NDArray

from ...sim.grid.minirts.state import MAX_STRATEGIES
from ...sim.kernel import Record

# An answer is a strategy's place in the scenario, or one of these.
ATTACKING, DEFENDING, UNIDENTIFIED = range(MAX_STRATEGIES, MAX_STRATEGIES + 3)
NODES = UNIDENTIFIED  # of the strategy tree, but for its root

# The paper's Table 5.1, by the true strategy and then by the answer.
_STANDARD = [
    [0, 1, 2, 10, 15, 15],
    [1, 0, 1, 15, 10, 15],
    [2, 1, 0, 15, 15, 10],
    [10, 15, 15, 0, 1, 2],
    [15, 10, 15, 1, 0, 1],
    [15, 15, 10, 2, 1, 0],
]
_OTHER_LANES, _OTHER_STANCE, _OTHER_BOTH, _NO_ANSWER = 2, 10, 15, 20


def attacks(world: Record) -> NDArray[np.bool_]:
    return np.asarray(world.strategies["attacks"][: world.strategy_count], bool)


def penalties(world: Record) -> NDArray[np.float64]:
    """By the true strategy and the answer. A general answer costs the mean of the strategies that it stands for."""
    known, attacking = world.strategy_count, attacks(world)
    lanes = world.strategies["lanes"][:known]
    opposed = np.where(lanes == lanes[:, None], _OTHER_STANCE, _OTHER_BOTH)
    specific = np.where(attacking == attacking[:, None], _OTHER_LANES * ~np.eye(known, dtype=bool), opposed)
    specific[: len(_STANDARD), : len(_STANDARD)] = _STANDARD
    table = np.full((known, UNIDENTIFIED + 1), float(_NO_ANSWER))
    table[:, :known] = specific
    table[:, ATTACKING], table[:, DEFENDING] = specific[:, attacking].mean(axis=1), specific[:, ~attacking].mean(axis=1)
    return table
