"""The grid engine's records with what `minirts` adds to them, and the orders that agents give.

A group is any set of units, so a unit can be in several. An order stands until it is done or replaced.
"""

import warnings

import numpy as np
from numba import NumbaExperimentalFeatureWarning

from ...bits import members
from ...kernel import Record, inline, int64
from .. import state as grid
from ..state import ATTACK, MAX_TYPES, MAX_UNITS, MOVE, ORDERS, ROWS, attack, extended, move
from ..state import HOLD as DEFEND
from ..state import WAIT as CARRY_ON
from ..state import hold as defend

__all__ = ["ATTACK", "CARRY_ON", "DEFEND", "MOVE", "ORDERS", "attack", "defend", "move"]

# These records begin with the engine's fields, so Numba may hand them to kernels compiled for those, and says so.
warnings.filterwarnings("ignore", ".*Record.* has been considered a subtype", NumbaExperimentalFeatureWarning)

ATTACK_MOVE = ATTACK + 1
NOBODY = -1
CYCLES_PER_SECOND = 4
MAX_SIGHT = 30
MAX_LANES = 8
MAX_POINTS = 8
MAX_STRATEGIES = 14

_UNITS = (2, MAX_UNITS)
STATE = extended(
    grid.STATE,
    ("next_decision", "i8"),
    ("headquarters", "i8", 2),  # which unit it is
    ("army", "i8", 2),  # the living units but for the headquarters
    ("army_size", "i8", 2),  # how many there are, seen or not: a side knows what it has destroyed
    ("order", "i1", _UNITS),
    ("goal_x", "i1", _UNITS),
    ("goal_y", "i1", _UNITS),
    ("target", "i1", _UNITS),  # the enemy that a unit is after, or NOBODY
    ("visible", *ROWS),  # the tiles that the side sees; filled in its view only
)

# Points are side 0's. Side 1 has their mirror images.
POINT = np.dtype([("x", "i8"), ("y", "i8")], align=True)
LANE = np.dtype([("post", POINT), ("legs", "i8"), ("route", POINT, MAX_POINTS)], align=True)
STRATEGY = np.dtype([("name", "i8"), ("attacks", "i8"), ("lanes", "i8"), ("counter", "i8")], align=True)

WORLD = extended(
    grid.WORLD,
    ("types", extended(grid.UNIT_TYPE, ("sight", "i2")), (2, MAX_TYPES)),
    ("fog", "?"),
    ("decision_cycles", "i8"),
    ("base_kind", "i8"),
    ("bases", POINT, 2),  # where each side's headquarters stands
    ("guard_radius", "i8"),
    ("lane_count", "i8"),
    ("lanes", LANE, MAX_LANES),
    ("strategy_count", "i8"),
    ("strategies", STRATEGY, MAX_STRATEGIES),
)

SCRATCH = extended(
    grid.scratch_dtype(chart_size=1),
    ("views", STATE, 2),
    ("actions", ORDERS, 2),  # what the engine is to do in this cycle
    ("walking", "i8", 2),
    ("wide_x", "i2", _UNITS),  # places, with the dead far off the map
    ("wide_y", "i2", _UNITS),
)


@inline
def attack_move(orders: Record, unit: int, x: int, y: int) -> None:
    """Walk to a tile, and destroy every enemy that the unit sees on the way."""
    orders.verb[unit], orders.x[unit], orders.y[unit] = ATTACK_MOVE, x, y


@inline
def group_move(orders: Record, group: int, x: int, y: int) -> None:
    for unit in members(group):
        move(orders, unit, x, y)


@inline
def group_attack(orders: Record, group: int, enemy: int) -> None:
    for unit in members(group):
        attack(orders, unit, enemy)


@inline
def group_attack_move(orders: Record, group: int, x: int, y: int) -> None:
    for unit in members(group):
        attack_move(orders, unit, x, y)


@inline
def group_defend(orders: Record, group: int) -> None:
    for unit in members(group):
        defend(orders, unit)


@inline
def done(state: Record, side: int, group: int) -> bool:
    """Whether all of the group's living units have carried out their orders, and so are defending again."""
    busy = False
    for unit in members(group & state.army[side]):
        busy |= state.order[side, unit] != DEFEND
    return not busy


@inline
def facing(world: Record, side: int, x: int) -> int:
    """A column as side 0 would have it, for this side; and the other way round."""
    return int64(world.width - 1 - x if side else x)
