"""A unit's actions as one set of bits: first a blow at each enemy, then the nine steps, of which the centre stands."""

from ...sim.bits import members
from ...sim.grid.state import ATTACK, MAX_UNITS, MOVE, attack, distance, hold, move, unit_type
from ...sim.grid.tiles import STEP_X, STEP_Y, steps_into
from ...sim.kernel import Record, inline
from .targets import within

BLOWS = (1 << MAX_UNITS) - 1
STAND = MAX_UNITS + 4


@inline
def blows_and_steps(state: Record, world: Record, side: int, unit: int) -> int:
    """The enemies in range, and the free tiles around."""
    steps = steps_into(state.free, state.x[side, unit], state.y[side, unit])
    return within(state, side, unit, unit_type(state, world, side, unit).range) | steps << MAX_UNITS


@inline
def near_the_enemy(state: Record, world: Record, side: int, steps: int) -> int:
    """The ready units that would be in range of an enemy, or it in theirs, after that many steps."""
    near = 0
    for unit in members(state.ready[side]):
        for enemy in members(state.alive[1 - side]):
            reach = max(unit_type(state, world, side, unit).range, unit_type(state, world, 1 - side, enemy).range)
            near |= (distance(state, side, unit, enemy) <= reach + steps) << unit
    return near


@inline
def destination(state: Record, side: int, unit: int, step: int) -> tuple[int, int]:
    return state.x[side, unit] + STEP_X[step - MAX_UNITS], state.y[side, unit] + STEP_Y[step - MAX_UNITS]


@inline
def give(state: Record, orders: Record, side: int, unit: int, action: int) -> None:
    if action < MAX_UNITS:
        attack(orders, unit, action)
    elif action == STAND:
        hold(orders, unit)
    else:
        x, y = destination(state, side, unit, action)
        move(orders, unit, x, y)


@inline
def step_to(state: Record, side: int, unit: int, x: int, y: int) -> int:
    """The action that takes a unit to a neighbouring tile."""
    return int(STAND + 3 * (y - state.y[side, unit]) + x - state.x[side, unit])


@inline
def action_of(state: Record, orders: Record, side: int, unit: int) -> int:
    """The reverse of `give`."""
    if orders.verb[unit] == MOVE:
        return step_to(state, side, unit, orders.x[unit], orders.y[unit])
    return int(orders.target[unit]) if orders.verb[unit] == ATTACK else STAND
