"""The units' own minds: they turn standing orders into the engine's steps and blows."""

from ...bits import has, members
from ...kernel import Record, inline, int16, int64, kernel
from ..state import MAX_SIZE, MAX_UNITS, attack, hold, length, move, unit_type
from .fog import sees
from .state import ATTACK, CARRY_ON, DEFEND, MAX_SIGHT, MOVE, NOBODY

# The largest army fits this close round its goal. A unit that is stuck further off keeps trying.
CROWD_RADIUS = 4
_OUT_OF_SIGHT = (MAX_SIGHT + 1) ** 2


@kernel
def take_orders(state: Record, orders: Record, side: int) -> None:
    for unit in members(state.army[side]):
        verb = orders.verb[unit]
        if verb == CARRY_ON:
            continue
        target = orders.target[unit] if verb == ATTACK else NOBODY
        x, y = (orders.x[unit], orders.y[unit]) if verb != ATTACK and verb != DEFEND else (0, 0)
        # An order that is only repeated must not send a unit back into what it is walking round.
        if verb != state.order[side, unit] or x != state.goal_x[side, unit] or y != state.goal_y[side, unit]:
            state.detouring[side] &= ~(1 << unit)
        state.order[side, unit], state.target[side, unit] = verb, target
        state.goal_x[side, unit], state.goal_y[side, unit] = x, y
        if has(state.holding[side], unit):
            state.ready[side] |= 1 << unit


@kernel
def choose_actions(state: Record, world: Record, scratch: Record, side: int) -> None:
    actions, walking = scratch.actions[side], 0
    for enemy in range(MAX_UNITS):
        scratch.wide_x[side, enemy] = state.x[1 - side, enemy] if state.hp[1 - side, enemy] else -MAX_SIZE
        scratch.wide_y[side, enemy] = state.y[1 - side, enemy]
    for unit in members(state.ready[side]):
        kind, target = unit_type(state, world, side, unit), int64(state.target[side, unit])
        if state.order[side, unit] == ATTACK and not sees(state, world, side, target):
            state.order[side, unit] = DEFEND
        order = state.order[side, unit]
        if order != ATTACK and order != MOVE:
            target = _nearest(state, scratch, side, unit, kind.range if order == DEFEND else kind.sight)
            state.target[side, unit] = target
        if target != NOBODY:
            attack(actions, unit, target)
        elif order == DEFEND:
            hold(actions, unit)
        else:
            move(actions, unit, state.goal_x[side, unit], state.goal_y[side, unit])
            walking |= 1 << unit
    scratch.walking[side] = walking


@inline
def _nearest(state: Record, scratch: Record, side: int, unit: int, reach: int) -> int:
    """The nearest enemy within reach. Fixed lengths and 16-bit values let the loop use vector instructions."""
    x, y, best = int16(state.x[side, unit]), int16(state.y[side, unit]), int16(_OUT_OF_SIGHT * MAX_UNITS)
    for enemy in range(MAX_UNITS):
        dx, dy = int16(scratch.wide_x[side, enemy] - x), int16(scratch.wide_y[side, enemy] - y)
        square = min(int16(dx * dx + dy * dy), int16(_OUT_OF_SIGHT))
        best = min(best, int16(square * MAX_UNITS + enemy))
    return best % MAX_UNITS if best < (reach + 1) ** 2 * MAX_UNITS else NOBODY


@inline
def note_arrivals(state: Record, scratch: Record, side: int) -> None:
    for unit in members(scratch.walking[side] & ~scratch.stepping[side]):
        dx, dy = state.goal_x[side, unit] - state.x[side, unit], state.goal_y[side, unit] - state.y[side, unit]
        if length(dx, dy) <= CROWD_RADIUS:
            state.order[side, unit] = DEFEND
