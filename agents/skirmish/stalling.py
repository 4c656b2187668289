"""Noticing that a search which prefers to wait has met an enemy that waits too."""

import numpy as np

from ...sim.bits import members
from ...sim.grid.state import MAX_UNITS, NEVER, distance
from ...sim.kernel import Record, kernel

_PATIENCE = 150  # cycles in which nobody is wounded and the armies come no closer
PROGRESS = np.dtype(
    [
        ("hp", "i2", (2, MAX_UNITS)),  # at the last decision
        ("progress_at", "i8"),
        ("closest", "i8"),  # that the armies have come since the last wound
    ],
    align=True,
)


@kernel
def is_stalled(state: Record, progress: Record) -> bool:
    """Call it at each decision. While it holds, the agent should walk up to the enemy, until somebody is wounded."""
    wounded, apart = False, NEVER
    for side in range(2):
        for unit in range(MAX_UNITS):
            wounded |= state.hp[side, unit] != progress.hp[side, unit]
            progress.hp[side, unit] = state.hp[side, unit]
    for unit in members(state.alive[0]):
        for enemy in members(state.alive[1]):
            apart = min(apart, distance(state, 0, unit, enemy))
    if wounded or (apart < progress.closest and state.tick <= progress.progress_at + _PATIENCE):
        progress.progress_at, progress.closest = state.tick, apart
    return bool(state.tick > progress.progress_at + _PATIENCE)
