"""Going on from a copy of a battle's state."""

from ..foresight import Foresight
from ..kernel import Record, kernel
from .bodies import index_all
from .rules import clear


@kernel
def resume(sim: Record, state: Record, world: Record, side: int) -> None:
    sim.state, sim.world = state, world
    index_all(sim.state, sim.world, sim.scratch)
    for owner in range(2):
        clear(sim.orders[owner])


FORESIGHT = Foresight(resume=resume)
