"""A battle from start to end. In each tick both sides fire at once, the dead fall, and then the living move."""

from ..bits import count, members
from ..dice import below, roll
from ..kernel import Record, inline, int16, kernel, uint32
from ..match import ARMY_STATISTICS, count_armies, judge_by_margin
from ..match import in_full as shown
from . import bodies
from .state import (
    BEAT,
    FIRST_MOVER,
    LONGEST_STEP,
    MAX_UNITS,
    NOBODY,
    ORDERS,
    SCRATCH,
    SHEEP,
    SHOT,
    START_X,
    START_Y,
    STATE,
    WORLD,
    in_range,
)

__all__ = ["ORDERS", "SCRATCH", "STATE", "WORLD", "advance", "begin", "judge", "legal", "over", "shown", "to_move"]

STATISTICS = ARMY_STATISTICS

_EVERY_OTHER_UNIT = 0x5555_5555_5555_5555


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    state.tick = 0
    bodies.empty_field(state, scratch)
    for side in range(2):
        state.clockwise[side], state.jammed[side] = _EVERY_OTHER_UNIT, 0
        for unit in range(MAX_UNITS):
            state.hp[side, unit], state.reload[side, unit] = world.army_hp[side] * (unit < world.army_size[side]), 0
        clear(orders[side])
    pairs = min(world.army_size[0], world.army_size[1])
    for unit in range(pairs):
        x, y = _draw_start(state, world, scratch, 0, unit, world.width // 4, seed)
        bodies.add(state, world, scratch, 0, unit, x, y)
        bodies.add(state, world, scratch, 1, unit, world.width - x, world.height - y)
    for sheep in range(0, world.sheep, 2):
        x, y = _draw_start(state, world, scratch, SHEEP, sheep, world.width // 2, seed)
        bodies.add(state, world, scratch, SHEEP, sheep, x, y)
        if sheep + 1 < world.sheep:
            bodies.add(state, world, scratch, SHEEP, sheep + 1, world.width - x, world.height - y)
    # The larger army's other marines come last, since all before them stand in mirrored pairs.
    larger = int(world.army_size[1] > pairs)
    for unit in range(pairs, world.army_size[larger]):
        x, y = _draw_start(state, world, scratch, larger, unit, world.width // 4, seed)
        bodies.add(state, world, scratch, larger, unit, x, y)


@kernel
def _draw_start(
    state: Record, world: Record, scratch: Record, side: int, unit: int, width: int, seed: int
) -> tuple[int, int]:
    """A free place in the strip of this width along the side's own edge; for a sheep, along side 0's."""
    attempt, body = 0, side * MAX_UNITS + unit
    while True:
        x = world.radius + below(roll(seed, attempt, body, START_X), width - 2 * world.radius + 1)
        y = world.radius + below(roll(seed, attempt, body, START_Y), world.height - 2 * world.radius + 1)
        if side == 1:
            x, y = world.width - x, world.height - y
        if bodies.is_free(state, world, scratch, side, unit, x, y):
            return x, y
        attempt += 1


@inline
def clear(orders: Record) -> None:
    for unit in range(MAX_UNITS):
        orders.dx[unit], orders.dy[unit], orders.target[unit] = 0, 0, NOBODY


@inline
def to_move(state: Record, side: int) -> bool:
    return True


@kernel
def legal(state: Record, world: Record, orders: Record, side: int) -> bool:
    # Unsigned, a value below its range is above it.
    step = target = uint32(0)
    for unit in range(MAX_UNITS):
        step = max(step, max(uint32(orders.dx[unit] + LONGEST_STEP), uint32(orders.dy[unit] + LONGEST_STEP)))
        target = max(target, uint32(orders.target[unit] - NOBODY))
    return bool(step <= 2 * LONGEST_STEP and target <= world.army_size[1 - side])


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    killed1 = _volley(state, world, orders[0], 0, seed)
    killed0 = _volley(state, world, orders[1], 1, seed)
    for side in range(2):
        for unit in members(killed1 if side else killed0):
            bodies.remove(state, world, scratch, side, unit)
    # When two marines step into one gap, the dice say whose it is.
    first = roll(seed, state.tick, 0, FIRST_MOVER) & 1
    for turn in range(2):
        bodies.march(state, world, orders[first ^ turn], scratch, first ^ turn)
        clear(orders[first ^ turn])
    if state.tick % BEAT == 0:
        state.jammed[0] = state.jammed[1] = 0
        bodies.graze(state, world, scratch, seed)
    state.tick += 1


@kernel
def _volley(state: Record, world: Record, orders: Record, side: int, seed: int) -> int:
    """Fire one side's shots and count down its reloads. Returns the set of enemies killed."""
    side &= 1  # spares Numba's checks for negative indices
    killed = firing = 0
    for unit in range(MAX_UNITS):
        firing |= ((state.reload[side, unit] == 0) & (orders.target[unit] != NOBODY)) << unit
    for unit in members(firing & state.alive[side]):
        enemy = orders.target[unit] & MAX_UNITS - 1
        if in_range(state, world, side, unit, enemy):
            rolled = roll(seed, state.tick, side * MAX_UNITS + unit, SHOT)
            damage = world.min_damage + below(rolled, world.max_damage - world.min_damage + 1) - world.armour
            state.hp[1 - side, enemy] = max(state.hp[1 - side, enemy] - max(damage, 0), 0)
            killed |= (state.hp[1 - side, enemy] == 0) << enemy
            state.reload[side, unit] = world.cooldown
    for unit in range(MAX_UNITS):
        state.reload[side, unit] = max(int16(state.reload[side, unit] - 1), int16(0))
    return killed


@inline
def over(state: Record, world: Record) -> bool:
    return bool(state.tick >= world.time_limit or not state.alive[0] or not state.alive[1])


@kernel
def judge(state: Record, world: Record, result: Record) -> None:
    count_armies(state.alive, state.hp, result)
    judge_by_margin(state, count(state.alive[0]) - count(state.alive[1]), state.tick, result)
