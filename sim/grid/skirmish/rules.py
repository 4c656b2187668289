"""How a skirmish begins and ends. What happens in between is the grid engine's."""

from ...kernel import Record, inline, kernel
from ...match import ARMY_STATISTICS, ELIMINATION, TIME, count_armies
from ...match import in_full as shown
from ..cycle import advance, clear, legal
from ..setup import deploy, draw_world
from ..state import ORDERS, SCRATCH, STATE, WORLD, situation_value

__all__ = ["ORDERS", "SCRATCH", "STATE", "WORLD", "advance", "begin", "judge", "legal", "over", "shown", "to_move"]

STATISTICS = ARMY_STATISTICS


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    if world.drawn:
        draw_world(world, scratch, seed)
    deploy(state, world, seed)
    clear(orders)


@inline
def to_move(state: Record, side: int) -> bool:
    return bool(state.ready[side])


@inline
def over(state: Record, world: Record) -> bool:
    return bool(state.tick >= world.time_limit or not state.alive[0] or not state.alive[1])


@kernel
def judge(state: Record, world: Record, result: Record) -> None:
    count_armies(state.alive, state.hp, result)
    standing0, standing1 = state.alive[0] != 0, state.alive[1] != 0
    result.score = 0.5 + 0.5 * standing0 - 0.5 * standing1
    result.margin = situation_value(state)
    result.ticks = state.tick
    result.ended = TIME if standing0 and standing1 else ELIMINATION
