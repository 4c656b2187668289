"""What every agent keeps track of: each unit's nearest enemy and friend, and whom to shoot."""

import math

import numpy as np

from ...sim.battle.state import MAX_UNITS, fire, in_range, nearest, square_to
from ...sim.bits import count, has, members
from ...sim.kernel import Record, inline, int32, kernel
from .vectors import dot, length, limited, place, scaled

SIGHT = np.dtype(
    [
        ("enemy", "u1", MAX_UNITS),
        ("friend", "u1", MAX_UNITS),
        ("hp_left", "i2", MAX_UNITS),  # each enemy's, after the shots ordered so far in this tick
        ("enemies", "i8"),  # who was alive at the last look
        ("next_look", "i8"),
        ("gap", "f8"),  # between the armies at the last look
    ],
    align=True,
)
_UNSEEN = 2**31 - 1


@kernel
def look(state: Record, world: Record, side: int, sight: Record, period: int) -> None:
    """Renew the nearest enemies every `period` ticks (once a cooldown while far off), and at once those that die."""
    if state.tick < sight.next_look:
        if sight.enemies != state.alive[1 - side]:
            sight.enemies = state.alive[1 - side]
            for unit in members(state.alive[side]):
                if not has(sight.enemies, sight.enemy[unit]):
                    sight.enemy[unit] = nearest(state, 1 - side, state.x[side, unit], state.y[side, unit])
        return
    closest = _UNSEEN
    for unit in members(state.alive[side]):
        x, y = state.x[side, unit], state.y[side, unit]
        enemy = sight.enemy[unit] = nearest(state, 1 - side, x, y)
        closest = min(closest, square_to(state, 1 - side, enemy, x, y))
    sight.enemies, sight.gap = state.alive[1 - side], math.sqrt(closest)
    ticks_to_contact = int((sight.gap - world.reach) / (2 * world.speed))
    sight.next_look = state.tick + max(min(ticks_to_contact, world.cooldown), period)


@kernel
def find_friends(state: Record, side: int, sight: Record) -> None:
    for unit in members(state.alive[side]):
        sight.friend[unit] = nearest(state, side, state.x[side, unit], state.y[side, unit], unit)


@inline
def to_enemy(state: Record, side: int, unit: int, sight: Record) -> complex:
    return place(state, 1 - side, sight.enemy[unit]) - place(state, side, unit)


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
    loaded = able = 0
    if sight.gap > world.reach + 2 * world.speed * world.cooldown:
        return 0
    for unit in range(MAX_UNITS):
        loaded |= (state.reload[side, unit] == 0) << unit
        sight.hp_left[unit] = state.hp[1 - side, unit]
    for unit in members(loaded & state.alive[side]):
        able |= in_range(state, world, side, unit, sight.enemy[unit]) << unit
    return able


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
def stand_off(world: Record, wish: complex, to_nearest: complex, wanted: float) -> complex:
    """A wished move, changed to end no closer than `wanted` to the nearest enemy. Its sideways part is kept."""
    wish, gap = limited(wish, world.speed), max(length(to_nearest), 1.0)
    towards = scaled(to_nearest, 1 / gap)
    return wish - scaled(towards, max(dot(wish, towards) - (gap - wanted), 0.0))
