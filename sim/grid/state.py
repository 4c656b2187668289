"""The records of tile combat, and what rules and agents ask of them.

Arrays are indexed [side, unit]. Sets of units are bit masks: loop over one with `members`.
"""

import math
from typing import Any

import numpy as np

from ..bits import count, members
from ..kernel import Record, inline, kernel

MAX_UNITS = 32
MAX_TYPES = 8
MAX_SIZE = 64
# One bit for each tile: (x, y) is bit x of row y + 1. The first and last rows stay empty.
ROWS = ("u8", MAX_SIZE + 2)
NEVER = 2**31 - 1
# What the dice are rolled for.
BLOW, STEP, CONTEST, SLOT, ARMY_SIZE, PLACE, KIND, ROCK, VALUE = range(9)

_UNITS = (2, MAX_UNITS)
TYPE_VALUES = ("hp", "armour", "damage", "piercing", "range", "reaction", "priority", "step_cycles", "attack_cycles")
UNIT_TYPE = np.dtype([(name, "i2") for name in (*TYPE_VALUES, "symbol")], align=True)

STATE = np.dtype(
    [
        ("tick", "i8"),
        ("alive", "i8", 2),
        ("ready", "i8", 2),  # units that take an order in this cycle
        ("holding", "i8", 2),  # units that wait for the board to change
        ("detouring", "i8", 2),  # units that have met a blocked way since their last blow
        ("start_hp", "i8", 2),
        ("ready_at", "i4", _UNITS),  # NEVER for the dead
        ("hp", "i2", _UNITS),
        ("x", "i1", _UNITS),
        ("y", "i1", _UNITS),
        ("kind", "i1", _UNITS),  # an index into the world's types
        ("free", *ROWS),  # tiles with neither rock nor unit
    ],
    align=True,
)

START = np.dtype([("x", "i1"), ("y", "i1"), ("kind", "i1")], align=True)

WORLD = np.dtype(
    [
        ("width", "i8"),
        ("height", "i8"),
        ("time_limit", "i8"),
        ("ground", *ROWS),  # tiles without rock
        ("types", UNIT_TYPE, (2, MAX_TYPES)),
        ("army_size", "i8", 2),
        ("starts", START, _UNITS),
        ("rockless", "?"),
        ("local_routes", "?"),  # whether units look only a few tiles ahead, which needs a map without rocks
        ("drawn", "?"),  # whether each match draws its map and armies, using the fields below
        ("rock_pairs", "i8"),
        ("min_units", "i8"),
        ("max_units", "i8"),
        ("shares", "i8", MAX_TYPES),
        ("lowest", UNIT_TYPE, MAX_TYPES),  # a type's value is drawn too, unless its highest is 0
        ("highest", UNIT_TYPE, MAX_TYPES),
    ],
    align=True,
)

WAIT, HOLD, MOVE, ATTACK = range(4)
ORDERS = np.dtype(
    [("verb", "i1", MAX_UNITS), ("target", "i4", MAX_UNITS), ("x", "i4", MAX_UNITS), ("y", "i4", MAX_UNITS)],
    align=True,
)


def scratch_dtype(chart_size: int) -> np.dtype[np.void]:
    """Working space that remembers the routes of a fixed map up to this size. Others are flooded at each step."""
    return np.dtype(
        [
            ("stepping", "i8", 2),
            ("step_x", "i1", _UNITS),
            ("step_y", "i1", _UNITS),
            ("reached", *ROWS),
            ("before", *ROWS),
            # By goal and then by tile: the steps that lead closer. Pages never touched cost no memory.
            ("charted", "i1", (chart_size,) * 2),
            ("ways", "i2", (chart_size,) * 4),
        ],
        align=True,
    )


SCRATCH = scratch_dtype(MAX_SIZE)

_ROOTS = np.array([math.isqrt(square) for square in range(2 * MAX_SIZE**2)], np.int8)


def extended(record: np.dtype[np.void], *fields: tuple[Any, ...]) -> np.dtype[np.void]:
    """A record with more fields, or with other types for some. The engine's kernels take it in place of their own."""
    own = {name: (name, record[name]) for name in record.names or ()}
    return np.dtype([*(own | {field[0]: field for field in fields}).values()], align=True)


@inline
def hold(orders: Record, unit: int) -> None:
    """Stand still until any unit steps or dies. A unit without an order stands for one cycle."""
    orders.verb[unit] = HOLD


@inline
def move(orders: Record, unit: int, x: int, y: int) -> None:
    """Take one step on the way to a tile."""
    orders.verb[unit], orders.x[unit], orders.y[unit] = MOVE, x, y


@inline
def attack(orders: Record, unit: int, enemy: int) -> None:
    """Strike an enemy in range, or else take one step on the way to it."""
    orders.verb[unit], orders.target[unit] = ATTACK, enemy


@inline
def unit_type(state: Record, world: Record, side: int, unit: int) -> Record:
    return world.types[side, np.uint8(state.kind[side, unit])]


@inline
def length(dx: int, dy: int) -> int:
    """The map distance of an offset: Euclidean, rounded down."""
    return int(_ROOTS[np.uint64(dx * dx + dy * dy)])


@inline
def distance(state: Record, side: int, unit: int, enemy: int) -> int:
    return length(state.x[side, unit] - state.x[1 - side, enemy], state.y[side, unit] - state.y[1 - side, enemy])


@inline
def damage_range(state: Record, world: Record, side: int, unit: int, enemy: int) -> tuple[int, int]:
    """The least and the most that one blow can do."""
    striker = unit_type(state, world, side, unit)
    most = max(striker.damage - unit_type(state, world, 1 - side, enemy).armour, 1) + striker.piercing
    return (most + 1) >> 1, most


@kernel
def situation_value(state: Record) -> float:
    """Side 0's units times its share of hit points left, less the same for side 1."""
    value = 0.0
    for side in range(2):
        hp = 0
        for unit in members(state.alive[side]):
            hp += state.hp[side, unit]
        value += (1 - 2 * side) * count(state.alive[side]) * hp / state.start_hp[side]
    return value
