"""The default rating net: the same small layers for every unit, summed over each side, and then compared."""

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import members
from ...sim.kernel import Record, kernel
from ..lanes import dense, rectify
from .relations import INPUT_COUNT, RELATIONS, relate

WIDTH = 32
Floats = NDArray[np.float32]

# Each matrix is indexed [input, output].
WEIGHTS = np.dtype(
    [
        ("unit", "f4", (INPUT_COUNT, WIDTH)),
        ("unit_bias", "f4", WIDTH),
        ("role", "f4", (WIDTH, WIDTH)),
        ("role_bias", "f4", WIDTH),
        ("own", "f4", (WIDTH, WIDTH)),
        ("enemy", "f4", (WIDTH, WIDTH)),
        ("army_bias", "f4", WIDTH),
        ("value", "f4", WIDTH),
    ]
)
LAYERS = np.dtype(
    [("relations", RELATIONS), ("zeros", "f4", WIDTH), ("hidden", "f4", WIDTH), ("armies", "f4", (2, WIDTH))],
    align=True,
)


@kernel
def evaluate(state: Record, world: Record, weights: Record, layers: Record) -> float:
    """Side 0's expected margin, while both sides stand. Swapping the sides negates it exactly."""
    relate(state, world, layers.relations)
    hidden, armies = layers.hidden, layers.armies
    armies.fill(0)
    for side in range(2):
        for unit in members(state.alive[side]):
            dense(layers.relations.inputs[side, unit], weights.unit, weights.unit_bias, hidden)
            rectify(hidden, layers.zeros, hidden)
            dense(hidden, weights.role, weights.role_bias, hidden)
            rectify(hidden, armies[side], armies[side])
    margin = 0.0
    for side in range(2):
        dense(armies[side], weights.own, weights.army_bias, hidden)
        dense(armies[1 - side], weights.enemy, hidden, hidden)
        rectify(hidden, layers.zeros, hidden)
        outlook = np.float32(0)
        for column in range(WIDTH):
            outlook += hidden[column] * weights.value[column]
        margin += (1 - 2 * side) * float(outlook)
    return margin
