"""The nearest unit to each of many places. Unlike `nearest`, this keeps the places in vector registers."""

import numpy as np

from ...sim.battle.state import MAX_UNITS, ranked
from ...sim.bits import members
from ...sim.kernel import Record, inline, int32, kernel

SPOTS = np.dtype([("x", "i2", MAX_UNITS), ("y", "i2", MAX_UNITS), ("best", "i4", MAX_UNITS)], align=True)


@kernel
def find_nearest(state: Record, side: int, spots: Record) -> None:
    """Find the side's nearest unit to each of the places in `x` and `y`, for `found` to give."""
    spots.best.fill(ranked(2**31 - 1, 0))
    for unit in members(state.alive[side]):
        x, y = state.x[side, unit], state.y[side, unit]
        for spot in range(MAX_UNITS):
            dx, dy = int32(spots.x[spot] - x), int32(spots.y[spot] - y)
            spots.best[spot] = min(spots.best[spot], ranked(int32(int32(dx * dx) + int32(dy * dy)), unit))


@inline
def found(spots: Record, spot: int) -> int:
    return int(spots.best[spot] & MAX_UNITS - 1)
