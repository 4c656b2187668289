"""What every agent keeps track of: each unit's nearest enemy and friend, and whom to shoot."""

import math

import numpy as np

from ...sim.battle.state import FLAGS, MAX_UNITS, fire, flagged, nearest, square_to, stands
from ...sim.bits import count, has, members
from ...sim.kernel import Record, inline, int32, kernel
from .spots import SPOTS, find_nearest, found
from .vectors import dot, length, limited, place, scaled

SIGHT = np.dtype(
    [
        ("enemy", "u1", MAX_UNITS),
        ("friend", "u1", MAX_UNITS),
        # Where the nearest enemy stands now. A loop that had to look the places up could not be vectorised.
        ("enemy_x", "i2", MAX_UNITS),
        ("enemy_y", "i2", MAX_UNITS),
        ("hp_left", "i2", MAX_UNITS),  # each enemy's, after the shots ordered so far in this tick
        ("enemies", "i8"),  # who was alive at the last look
        ("next_look", "i8"),
        ("gap", "f8"),  # between the armies at the last look
        ("flags", *FLAGS),  # working space, as is the next
        ("spots", SPOTS),
    ],
    align=True,
)
_UNSEEN = 2**31 - 1


@kernel
def look(state: Record, world: Record, side: int, sight: Record, period: int) -> None:
    """Renew the nearest enemies every `period` ticks (once a cooldown while far off), and at once those that die.

    Call it in every tick, before anything else reads the sight.
    """
    side &= 1  # spares Numba's checks for negative indices
    is_due = state.tick >= sight.next_look
    if is_due:
        _renew_all(state, side, sight)
    elif sight.enemies != state.alive[1 - side]:
        for unit in members(state.alive[side]):
            if not has(state.alive[1 - side], sight.enemy[unit]):
                sight.enemy[unit] = nearest(state, 1 - side, state.x[side, unit], state.y[side, unit])
    sight.enemies = state.alive[1 - side]
    for unit in members(state.alive[side]):
        enemy = sight.enemy[unit]
        sight.enemy_x[unit], sight.enemy_y[unit] = state.x[1 - side, enemy], state.y[1 - side, enemy]
    if is_due:
        sight.gap = _gap(state, side, sight)
        ticks_to_contact = int((sight.gap - world.reach) / (2 * world.speed))
        sight.next_look = state.tick + max(min(ticks_to_contact, world.cooldown), period)


@inline
def _renew_all(state: Record, side: int, sight: Record) -> None:
    for unit in range(MAX_UNITS):
        sight.spots.x[unit], sight.spots.y[unit] = state.x[side, unit], state.y[side, unit]
    find_nearest(state, 1 - side, sight.spots)
    for unit in range(MAX_UNITS):
        sight.enemy[unit] = found(sight.spots, unit)


@inline
def _gap(state: Record, side: int, sight: Record) -> float:
    closest = int32(_UNSEEN)
    for unit in range(MAX_UNITS):
        square = _square_to_enemy(state, side, unit, sight)
        closest = min(closest, square if stands(state, side, unit) else int32(_UNSEEN))
    return math.sqrt(closest)


@inline
def _square_to_enemy(state: Record, side: int, unit: int, sight: Record) -> int:
    return square_to(state, side, unit, sight.enemy_x[unit], sight.enemy_y[unit])


@kernel
def find_friends(state: Record, side: int, sight: Record) -> None:
    for unit in members(state.alive[side]):
        sight.friend[unit] = nearest(state, side, state.x[side, unit], state.y[side, unit], unit)


@inline
def to_enemy(state: Record, side: int, unit: int, sight: Record) -> complex:
    return complex(sight.enemy_x[unit], sight.enemy_y[unit]) - place(state, side, unit)


@inline
def mean_gap(state: Record, side: int, sight: Record) -> float:
    total = 0.0
    for unit in members(state.alive[side]):
        total += length(to_enemy(state, side, unit, sight))
    return total / count(state.alive[side])


@inline
def to_distance(offset: complex, wanted: float) -> complex:
    """The move along `offset` that leaves its far end at the wanted distance."""
    return scaled(offset, 1 - wanted / max(length(offset), 1.0))


@inline
def elbow_room(state: Record, side: int, unit: int, sight: Record, room: float) -> complex:
    """The move that takes a unit `room` away from its nearest friend, if it is closer than that."""
    offset = place(state, side, sight.friend[unit]) - place(state, side, unit)
    return scaled(offset, min(1 - room / max(length(offset), 1.0), 0.0))


@kernel
def shooters(state: Record, world: Record, side: int, sight: Record) -> int:
    """The set of units that can fire now. Starts the tally that `shoot` keeps."""
    side &= 1  # spares Numba's checks for negative indices
    if sight.gap > world.reach + 2 * world.speed * world.cooldown:
        return 0
    for enemy in range(MAX_UNITS):
        sight.hp_left[enemy] = state.hp[1 - side, enemy]
    reach, flags = int32(world.reach**2), sight.flags
    for unit in range(MAX_UNITS):
        flags[unit] = (state.reload[side, unit] == 0) & (_square_to_enemy(state, side, unit, sight) <= reach)
    return flagged(flags) & int(state.alive[side])


@inline
def shoot(world: Record, orders: Record, unit: int, enemy: int, sight: Record) -> None:
    fire(orders, unit, enemy)
    sight.hp_left[enemy] -= min(max(world.min_damage - world.armour, 0), sight.hp_left[enemy])


@kernel
def weakest_in_range(state: Record, world: Record, side: int, unit: int, sight: Record) -> int:
    """Passes over those that are sure to die already. If all are, the nearest."""
    x, y, reach, best = state.x[side, unit], state.y[side, unit], int32(world.reach**2), int32(_UNSEEN)
    for enemy in range(MAX_UNITS):
        open_to_fire = (square_to(state, 1 - side, enemy, x, y) <= reach) & (sight.hp_left[enemy] > 0)
        best = min(best, int32(sight.hp_left[enemy] * MAX_UNITS | enemy) if open_to_fire else int32(_UNSEEN))
    return int(sight.enemy[unit]) if best == _UNSEEN else best & MAX_UNITS - 1


@kernel
def fire_at_weakest(state: Record, world: Record, orders: Record, side: int, sight: Record) -> int:
    """Returns the set of units that fire."""
    firing = shooters(state, world, side, sight)
    for unit in members(firing):
        shoot(world, orders, unit, weakest_in_range(state, world, side, unit, sight), sight)
    return firing


@inline
def stand_off(speed: float, wish: complex, to_nearest: complex, wanted: float) -> complex:
    """A wished move, changed to end no closer than `wanted` to the nearest enemy. Its sideways part is kept."""
    wish, gap = limited(wish, speed), max(length(to_nearest), 1.0)
    towards = scaled(to_nearest, 1 / gap)
    return wish - scaled(towards, max(dot(wish, towards) - (gap - wanted), 0.0))
