"""A match is one decision: the player hands in a whole build order, and it is carried out."""

from ..kernel import Record, inline, kernel
from ..match import TIME
from ..match import in_full as shown
from .events import start
from .state import MAX_ORDER, ORDERS, SCRATCH, STATE, WORLD, value

__all__ = ["ORDERS", "SCRATCH", "STATE", "WORLD", "advance", "begin", "judge", "legal", "over", "shown", "to_move"]


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    state.done, state.economy, state.order.length = False, world.opening, 0
    orders[0].length = orders[1].length = 0


@inline
def to_move(state: Record, side: int) -> bool:
    return side == 0


@kernel
def legal(state: Record, world: Record, orders: Record, side: int) -> bool:
    if not 0 <= orders.length <= MAX_ORDER:
        return False
    known = True
    for position in range(orders.length):
        known &= orders.actions[position] < world.action_count
    return known


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    state.done, state.order = True, orders[0]
    for position in range(state.order.length):
        state.start_frames[position] = start(state.economy, world, state.order.actions[position])
    orders[0].length = 0


@inline
def over(state: Record, world: Record) -> bool:
    return bool(state.done)


@kernel
def judge(state: Record, world: Record, result: Record) -> None:
    result.score, result.margin = 1, value(state.economy, world)
    result.ticks, result.ended = world.deadline, TIME
