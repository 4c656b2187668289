"""What a game tells a look-ahead beyond its rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .kernel import Record, inline
from .match import Bytes
from .records import zero


@inline
def _take_copies(sim: Record, state: Record, world: Record, side: int) -> None:
    sim.state, sim.world = state, world
    zero(sim.orders[0])
    zero(sim.orders[1])


@dataclass(frozen=True, eq=False, kw_only=True)
class Foresight:
    # resume(sim, state, world, side) is a kernel that sets `sim.state`, `sim.world` and `sim.scratch` and clears
    # `sim.orders`, so that the rules can go on from a true state, or from one that the side was shown.
    resume: Callable[[Record, Record, Record, int], None] = _take_copies
    scratch: np.dtype[np.void] | None = None  # a smaller record that the rules accept in place of SCRATCH
    # rate(sim, side, net) is a kernel that gives the margin that a net expects. `sim.rating` is of the type `rating`.
    rate: Callable[[Record, int, Bytes], float] | None = None
    rating: np.dtype[np.void] | None = None
