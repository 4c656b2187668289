"""The rules of `skirmish` with matches that start from given positions, so that any agents can play rollouts."""

import numpy as np

from ...sim.grid import cycle
from ...sim.grid.skirmish.rules import ORDERS, STATE, STATISTICS, WORLD, judge, legal, over, shown, to_move
from ...sim.grid.state import extended
from ...sim.kernel import Record, kernel
from ...sim.records import overwrite
from .rollouts import ARENA

__all__ = [
    "ORDERS",
    "SCRATCH",
    "STATE",
    "STATISTICS",
    "WORLD",
    "advance",
    "begin",
    "judge",
    "legal",
    "over",
    "shown",
    "to_move",
]

MOST_ROLLOUTS = 256  # in one call of the match loop
QUEUE = np.dtype(
    [
        ("begun", "i8"),
        ("cycles", "i8"),  # after which a rollout is cut off
        ("until", "i8"),
        ("starts", STATE, MOST_ROLLOUTS),
        ("ends", STATE, MOST_ROLLOUTS),
    ],
    align=True,
)
SCRATCH = extended(ARENA["scratch"], ("queue", QUEUE))


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    queue = scratch.queue
    overwrite(state, queue.starts[queue.begun])
    queue.begun, queue.until = queue.begun + 1, state.tick + queue.cycles
    cycle.clear(orders)


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    cycle.advance(state, world, orders, scratch, seed)
    if state.tick >= scratch.queue.until or over(state, world):
        scratch.queue.ends[scratch.queue.begun - 1] = state
        state.tick = world.time_limit  # ends the match
