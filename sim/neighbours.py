"""The observations that the fighting games share: a unit, and then the nearest enemies and friends in order.

They serve any state with `alive`, and with `x`, `y` and `hp` by side and unit, where the dead have no hit points.
"""

from typing import Any, NamedTuple

import numpy as np

from .bits import count, members, total
from .encoding import MAX_UNITS, Floats, Sizes
from .errors import InputError
from .kernel import Record, inline, root32
from .simd import SLOT, copy_floats, keys_of, next_key

PLACE = 2  # a unit's first traits are its x and y
_RELATIONS = 4  # of a listed unit to the observer: dx, dy, distance, and whether it is within range
_SITUATION = 3  # the time used, and how many friends and enemies there are
_OBSERVER = SLOT  # its own key is at most this, and all others are above


class Layout(NamedTuple):
    traits: int  # of each unit, after its place
    extras: int  # the game's own features, with which an observation starts
    shift: int  # makes room for a unit's slot below a squared distance; 0 where the lowest bits do not matter


def sizes_of(
    layout: Layout, armies: tuple[int, int], friends: int, enemies: int, actions: int, actions_per_enemy: int = 1
) -> Sizes:
    for name, listed, fewest in (("friends", friends, 0), ("enemies", enemies, 1)):
        if not (isinstance(listed, int | np.integer) and fewest <= listed <= MAX_UNITS):
            raise InputError(f"{name}: must be a whole number from {fewest} to {MAX_UNITS}, not {listed!r}.")
    friends, enemies = int(friends), int(enemies)
    features = layout.extras + _SITUATION + PLACE + layout.traits + (friends + enemies) * (_RELATIONS + layout.traits)
    state = 1 + 2 * max(armies) * (PLACE + layout.traits)
    return Sizes(features, actions + actions_per_enemy * enemies, armies, state, friends, enemies)


@inline
def scaled(value: int, scale: float | np.float32) -> np.float32:
    """In single precision throughout, which saves a conversion."""
    return np.float32(value) * np.float32(scale)


@inline
def nth_enemy(state: Record, side: int, unit: int, rank: int, layout: Layout) -> int:
    """The enemy that has `rank` nearer ones. There must be one."""
    keys = keys_of(state.x, state.y, state.hp, 1 - side, state.x[side, unit], state.y[side, unit], layout.shift)
    key = _OBSERVER
    for _ in range(rank + 1):
        key = next_key(keys, key)
    return key & SLOT


@inline
def rank_of(state: Record, side: int, unit: int, enemy: int, layout: Layout) -> int:
    """The reverse of `nth_enemy`."""
    keys = keys_of(state.x, state.y, state.hp, 1 - side, state.x[side, unit], state.y[side, unit], layout.shift)
    key = _OBSERVER
    for rank in range(count(state.alive[1 - side])):
        key = next_key(keys, key)
        if key & SLOT == enemy:
            return rank
    return MAX_UNITS


@inline
def take_view(state: Record, world: Record, roster: Record, scale_x: float, scale_y: float, tile: int) -> None:
    """Note the time and each unit's place. The scales are powers of two. On a map of tiles, `tile` is 1, and else 0."""
    roster.scale_x, roster.scale_y, roster.time_used = scale_x, scale_y, state.tick / world.time_limit
    across, down = np.float32(np.sign(scale_x) / world.width), np.float32(np.sign(scale_y) / world.height)
    for side in range(2):
        for unit in members(state.alive[side]):
            roster.places[side, unit, 0] = scaled(state.x[side, unit], scale_x)
            roster.places[side, unit, 1] = scaled(state.y[side, unit], scale_y)
            roster.traits[side, unit, 0] = np.float32(2 * state.x[side, unit] + tile - world.width) * across
            roster.traits[side, unit, 1] = np.float32(2 * state.y[side, unit] + tile - world.height) * down


@inline
def describe(
    state: Record, side: int, unit: int, reach_square: int, roster: Record, layout: Layout, observation: Floats
) -> None:
    """Write all that follows the game's extras."""
    side &= 1
    friends, enemies = count(state.alive[side]) - 1, count(state.alive[1 - side])
    start = layout.extras
    observation[start] = roster.time_used
    observation[start + 1], observation[start + 2] = scaled(friends, 1 / 16), scaled(enemies, 1 / 16)
    copy_floats(roster.traits[side, unit & SLOT], 0, observation, start + _SITUATION, PLACE + layout.traits)
    start += _SITUATION + PLACE + layout.traits
    x, y, place = state.x[side, unit], state.y[side, unit], roster.places[side, unit & SLOT]
    observer = place[0], place[1], np.float32(reach_square) * roster.scale_x * roster.scale_x
    enemy_keys = keys_of(state.x, state.y, state.hp, 1 - side, x, y, layout.shift)
    friend_keys = keys_of(state.x, state.y, state.hp, side, x, y, layout.shift)
    enemies, friends, width = min(enemies, roster.enemies), min(friends, roster.friends), _RELATIONS + layout.traits
    enemy = friend = _OBSERVER
    friends_start = start + (roster.enemies & 2 * MAX_UNITS - 1) * width
    # Each key has to wait for the one before it, so one loop for both lists is faster than two.
    for rank in range(max(enemies, friends)):
        enemy, friend, row = next_key(enemy_keys, enemy), next_key(friend_keys, friend), (rank & SLOT) * width
        if rank < enemies:
            _list_unit(1 - side, enemy & SLOT, observer, roster, layout, observation, start + row)
        if rank < friends:
            _list_unit(side, friend & SLOT, observer, roster, layout, observation, friends_start + row)


@inline
def _list_unit(owner: int, unit: int, observer: Any, roster: Record, layout: Layout, values: Floats, row: int) -> None:
    x, y, reach_square = observer
    dx, dy = roster.places[owner, unit, 0] - x, roster.places[owner, unit, 1] - y
    square = dx * dx + dy * dy
    values[row], values[row + 1], values[row + 2], values[row + 3] = dx, dy, root32(square), square <= reach_square
    copy_floats(roster.traits[owner, unit], PLACE, values, row + _RELATIONS, layout.traits)


@inline
def list_armies(state: Record, side: int, roster: Record, layout: Layout, values: Floats) -> None:
    """The global state: the time used, and then the traits of the side's units and of the enemy's, by slot."""
    width = PLACE + layout.traits
    values[0] = roster.time_used
    for turn in range(2):
        army = values[1 + turn * (len(values) // 2) :]
        for unit in members(state.alive[side ^ turn]):
            copy_floats(roster.traits[side ^ turn, unit], 0, army, unit * width, width)


@inline
def lead_in_hp(state: Record, start_hp0: int, start_hp1: int) -> float:
    """Side 0's share of its hit points, less side 1's."""
    return total(state.alive[0], state.hp[0]) / start_hp0 - total(state.alive[1], state.hp[1]) / start_hp1
