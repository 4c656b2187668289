"""The records of a battle, and what rules and agents ask of them.

Arrays are indexed [side, unit], and lengths count sixteenths of a point. Sets of units are bit masks: loop over one
with `members`. Every array has MAX_UNITS slots, as loops of a fixed length compile to vector instructions.
"""

import math

import numpy as np

from ..kernel import Record, inline, int16, int32

POINT = 16
MAX_UNITS = 64
MAX_WIDTH, MAX_HEIGHT = 1024, 768
SHEEP = 2  # the sheep's row in `alive`, `x` and `y`, after the two sides'
BEAT = 4  # every this many ticks the sheep step and jammed marines are freed
NOBODY = -1
# Both coordinates of the dead: further from the field than its corners are from each other, so no search finds them.
GRAVE = -16_000
LONGEST_STEP = 2**15 - 1
SMALLEST_CELL = 8 * POINT
# What the dice are rolled for.
SHOT, FIRST_MOVER, START_X, START_Y, WANDER = range(5)

FLAGS = ("u1", MAX_UNITS)

STATE = np.dtype(
    [
        ("x", "i2", (3, MAX_UNITS)),
        ("y", "i2", (3, MAX_UNITS)),
        ("hp", "i2", (2, MAX_UNITS)),
        ("reload", "i2", (2, MAX_UNITS)),  # ticks until the unit can fire
        ("tick", "i8"),
        ("alive", "i8", 3),
        ("jammed", "i8", 2),  # units that found no way to move, and stand until the next beat
        ("clockwise", "i8", 2),  # units that turn this way, and not the other, to get round a body
    ],
    align=True,
)

WORLD = np.dtype(
    [
        (name, "i8")
        for name in (
            *("width", "height", "time_limit", "marines", "hp", "min_damage", "max_damage", "armour", "cooldown"),
            "reach",  # of a shot, from centre to centre
            *("speed", "radius", "sheep", "sheep_step", "sheep_turn"),
            "cell_shift",  # a coordinate shifted by this is a cell of the collision index
        )
    ]
    # By side. They are `marines` and `hp`, unless the scenario gives a side its own.
    + [("army_size", "i8", 2), ("army_hp", "i8", 2)],
    align=True,
)

ORDERS = np.dtype([("dx", "i4", MAX_UNITS), ("dy", "i4", MAX_UNITS), ("target", "i4", MAX_UNITS)], align=True)

SCRATCH = np.dtype(
    [
        # The collision index, which `begin` builds and `advance` keeps up: see bodies.py.
        ("columns", "i8", (3, MAX_WIDTH * POINT // SMALLEST_CELL + 4)),
        ("rows", "i8", (3, MAX_HEIGHT * POINT // SMALLEST_CELL + 4)),
        # Where each marine of the side that is moving wants to be.
        ("x", "i2", MAX_UNITS),
        ("y", "i2", MAX_UNITS),
        ("scale", "f4", MAX_UNITS),  # the share of its order that top speed allows
    ],
    align=True,
)


@inline
def flagged(flags: Record) -> int:
    """The set of units whose byte in `flags` is 1 and not 0. Several times faster than setting the bits one by one."""
    units = 0
    for index, eight in enumerate(flags.view(np.int64)):
        # The product gathers the low bit of each byte in its top byte.
        units |= (eight * 0x0102_0408_1020_4080 >> 56 & 255) << 8 * index
    return units


@inline
def step(orders: Record, unit: int, dx: float, dy: float) -> None:
    """Move by an offset, or as far along it as top speed allows. A unit without this order stands."""
    orders.dx[unit], orders.dy[unit] = int(dx), int(dy)


@inline
def move(state: Record, orders: Record, side: int, unit: int, x: float, y: float) -> None:
    """Take one step on the way to a place."""
    step(orders, unit, x - state.x[side, unit], y - state.y[side, unit])


@inline
def fire(orders: Record, unit: int, enemy: int) -> None:
    """Shoot, if the unit has reloaded and the enemy is in range. A unit can fire and move in the same tick."""
    orders.target[unit] = enemy


@inline
def attack(state: Record, world: Record, orders: Record, side: int, unit: int, enemy: int) -> None:
    """Shoot at an enemy in range, or else take one step on the way to it."""
    side &= 1  # spares Numba's checks for negative indices
    dx, dy = state.x[1 - side, enemy] - state.x[side, unit], state.y[1 - side, enemy] - state.y[side, unit]
    attack_at(orders, unit, enemy, dx, dy, world.reach)


@inline
def attack_at(orders: Record, unit: int, enemy: int, dx: int, dy: int, reach: int) -> None:
    """`attack`, for an enemy whose offset from the unit is known."""
    # All bits set, or none: a branch would often be mispredicted.
    too_far = int32(-(int32(int32(dx * dx) + int32(dy * dy)) > int32(reach**2)))
    step(orders, unit, int32(dx & too_far), int32(dy & too_far))
    fire(orders, unit, int32(enemy | too_far))


@inline
def stands(state: Record, side: int, unit: int) -> bool:
    """Whether a unit is alive. In a loop over all slots, this vectorises better than a look at `alive`."""
    return bool(state.x[side, unit] != GRAVE)


@inline
def square_to(state: Record, side: int, unit: int, x: int, y: int) -> int:
    """The squared distance from a body to a place. Staying within 32 bits lets the caller's loop vectorise."""
    dx, dy = int16(state.x[side, unit] - x), int16(state.y[side, unit] - y)
    return int32(int32(dx * dx) + int32(dy * dy))


@inline
def distance(state: Record, side: int, unit: int, enemy: int) -> float:
    return math.sqrt(square_to(state, 1 - side, enemy, state.x[side, unit], state.y[side, unit]))


@inline
def in_range(state: Record, world: Record, side: int, unit: int, enemy: int) -> bool:
    return bool(square_to(state, 1 - side, enemy, state.x[side, unit], state.y[side, unit]) <= world.reach**2)


@inline
def ranked(square: int, unit: int) -> int:
    """A squared distance with the unit's slot in its low bits, so that the least of them tells the nearest unit."""
    return int32(square & -MAX_UNITS | unit)


@inline
def nearest(state: Record, side: int, x: int, y: int, skip: int = NOBODY) -> int:
    """The living unit of `side` that is nearest to a place on the field, other than `skip`."""
    best = int32(2**31 - 1)
    for unit in range(MAX_UNITS):
        rank = ranked(square_to(state, side, unit, x, y), unit)
        best = min(best, rank if int32(unit) != int32(skip) else int32(2**31 - 1))
    return best & MAX_UNITS - 1
