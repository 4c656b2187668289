"""How a match of `minirts` begins, goes on and ends. Steps and blows are the grid engine's."""

from ...bits import count, has, members
from ...kernel import Record, inline, kernel
from ...match import ARMY_STATISTICS, ELIMINATION, TIME, count_armies
from .. import cycle
from ..setup import deploy
from ..state import MAX_UNITS, NEVER, situation_value
from .fog import sees, shown
from .state import ATTACK, ATTACK_MOVE, CARRY_ON, DEFEND, MOVE, NOBODY, ORDERS, SCRATCH, STATE, WORLD
from .units import choose_actions, note_arrivals, take_orders

__all__ = ["ORDERS", "SCRATCH", "STATE", "WORLD", "advance", "begin", "judge", "legal", "over", "shown", "to_move"]

STATISTICS = ARMY_STATISTICS


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    deploy(state, world, seed)
    state.next_decision = 0
    for side in range(2):
        for unit in range(MAX_UNITS):
            state.order[side, unit], state.target[side, unit] = DEFEND, NOBODY
            state.goal_x[side, unit] = state.goal_y[side, unit] = 0
        for unit in members(state.alive[side]):
            if state.kind[side, unit] == world.base_kind:
                state.headquarters[side], state.ready_at[side, unit] = unit, NEVER
        state.army[side] = state.ready[side] = state.alive[side] & ~(1 << state.headquarters[side])
        state.army_size[side] = count(state.army[side])
    cycle.clear(orders)


@inline
def to_move(state: Record, side: int) -> bool:
    return bool(state.tick == state.next_decision)


@kernel
def legal(state: Record, world: Record, orders: Record, side: int) -> bool:
    for unit in members(state.army[side]):
        verb = orders.verb[unit]
        if verb == ATTACK:
            allowed = 0 <= orders.target[unit] < MAX_UNITS and sees(state, world, side, orders.target[unit])
        elif verb in (MOVE, ATTACK_MOVE):
            allowed = 0 <= orders.x[unit] < world.width and 0 <= orders.y[unit] < world.height
        else:
            allowed = CARRY_ON <= verb <= DEFEND
        if not allowed:
            return False
    return True


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    if state.tick == state.next_decision:
        state.next_decision += world.decision_cycles
        for side in range(2):
            take_orders(state, orders[side], side)
        cycle.clear(orders)
    for side in range(2):
        choose_actions(state, world, scratch, side)
    cycle.advance(state, world, scratch.actions, scratch, seed)
    for side in range(2):
        note_arrivals(state, scratch, side)
        state.army[side] &= state.alive[side]
        state.army_size[side] = count(state.army[side])
    # Agents are asked on the dot. Were they asked when a unit is ready, the time would tell of hidden ones.
    if state.tick > state.next_decision:
        state.tick = state.next_decision
        state.ready[0] = state.ready[1] = 0


@inline
def _beaten(state: Record, world: Record, side: int) -> bool:
    had_army = world.army_size[side] > 1
    return bool(not has(state.alive[side], state.headquarters[side]) or (had_army and not state.army[side]))


@inline
def over(state: Record, world: Record) -> bool:
    return bool(state.tick >= world.time_limit or _beaten(state, world, 0) or _beaten(state, world, 1))


@kernel
def judge(state: Record, world: Record, result: Record) -> None:
    count_armies(state.alive, state.hp, result)
    beaten0, beaten1 = _beaten(state, world, 0), _beaten(state, world, 1)
    result.score = 0.5 + 0.5 * beaten1 - 0.5 * beaten0
    result.margin = situation_value(state)
    result.ticks = state.tick
    result.ended = ELIMINATION if beaten0 or beaten1 else TIME
