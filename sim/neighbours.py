"""The observations that the fighting games share: a unit, and then the nearest enemies and friends in order.

They serve any state with `alive`, and with `x`, `y` and `hp` by side and unit, where the dead have no hit points.
"""

from typing import NamedTuple

import numpy as np

from .bits import count, members, total
from .encoding import MAX_UNITS, Floats, Sizes
from .errors import InputError
from .kernel import Record, inline, int32, root32, uint32

PLACE = 2  # a unit's first traits are its x and y
_RELATIONS = 4  # of a listed unit to the observer: dx, dy, distance, and whether it is within range
_SITUATION = 3  # the time used, and how many friends and enemies there are
_SLOT = MAX_UNITS - 1
_OTHERS = MAX_UNITS  # the lowest key of any unit but the observer itself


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
def _next_key(state: Record, owner: int, x: int, y: int, start: int, shift: int) -> int:
    """A key is a squared distance with the slot in its low bits. This is the lowest from `start` on, if there is one.

    Fixed lengths and 32-bit values let the loop use vector instructions. Keys below `start` wrap round to high ones.
    """
    owner &= 1  # spares Numba's checks for negative indices
    best = uint32(2**32 - 1)
    for other in range(state.hp.shape[1]):
        dx, dy = int32(state.x[owner, other] - x), int32(state.y[owner, other] - y)
        key = uint32(int32(int32(dx * dx) + int32(dy * dy)) << shift & ~_SLOT | other)
        best = min(best, uint32(key - start) if state.hp[owner, other] else uint32(2**32 - 1))
    return int(start + best)


@inline
def nth_enemy(state: Record, side: int, unit: int, rank: int, layout: Layout) -> int:
    """The enemy that has `rank` nearer ones. There must be one."""
    key = _OTHERS - 1
    for _ in range(rank + 1):
        key = _next_key(state, 1 - side, state.x[side, unit], state.y[side, unit], key + 1, layout.shift)
    return key & _SLOT


@inline
def rank_of(state: Record, side: int, unit: int, enemy: int, layout: Layout) -> int:
    """The reverse of `nth_enemy`."""
    key = _OTHERS - 1
    for rank in range(count(state.alive[1 - side])):
        key = _next_key(state, 1 - side, state.x[side, unit], state.y[side, unit], key + 1, layout.shift)
        if key & _SLOT == enemy:
            return rank
    return MAX_UNITS


@inline
def take_view(state: Record, world: Record, roster: Record, scale_x: float, scale_y: float, tile: int) -> None:
    """Note the scales and the time, and each unit's place from -1 to 1. On a map of tiles, `tile` is 1, and else 0."""
    roster.scale_x, roster.scale_y, roster.time_used = scale_x, scale_y, state.tick / world.time_limit
    across, down = np.float32(np.sign(scale_x) / world.width), np.float32(np.sign(scale_y) / world.height)
    for side in range(2):
        for unit in members(state.alive[side]):
            roster.traits[side, unit, 0] = np.float32(2 * state.x[side, unit] + tile - world.width) * across
            roster.traits[side, unit, 1] = np.float32(2 * state.y[side, unit] + tile - world.height) * down


@inline
def describe(
    state: Record, side: int, unit: int, reach_square: int, roster: Record, layout: Layout, observation: Floats
) -> None:
    """Write all that follows the game's extras."""
    side &= 1
    friends, enemies = count(state.alive[side]) - 1, count(state.alive[1 - side])
    own = observation[layout.extras :]
    own[0], own[1], own[2] = roster.time_used, np.float32(friends) / 16, np.float32(enemies) / 16
    for trait in range(PLACE + layout.traits):
        own[_SITUATION + trait] = roster.traits[side, unit, trait]
    listed = own[_SITUATION + PLACE + layout.traits :]
    observer = int32(state.x[side, unit]), int32(state.y[side, unit]), reach_square
    _list_nearest(state, 1 - side, min(enemies, roster.enemies), observer, roster, layout, listed)
    listed = listed[roster.enemies * (_RELATIONS + layout.traits) :]
    _list_nearest(state, side, min(friends, roster.friends), observer, roster, layout, listed)


@inline
def _list_nearest(
    state: Record, owner: int, many: int, observer: tuple[int, int, int], roster: Record, layout: Layout, values: Floats
) -> None:
    (x, y, reach_square), key, scale_x, scale_y = observer, _OTHERS - 1, roster.scale_x, roster.scale_y
    for rank in range(many):
        key = _next_key(state, owner, x, y, key + 1, layout.shift)
        other, row = key & _SLOT, values[np.uint16(rank * (_RELATIONS + layout.traits)) :]
        dx, dy = state.x[owner, other] - x, state.y[owner, other] - y
        square = dx * dx + dy * dy
        row[0], row[1] = np.float32(dx) * scale_x, np.float32(dy) * scale_y
        row[2], row[3] = root32(square) * abs(scale_x), square <= reach_square
        for trait in range(layout.traits):
            row[_RELATIONS + trait] = roster.traits[owner, other, PLACE + trait]


@inline
def list_armies(state: Record, side: int, roster: Record, layout: Layout, values: Floats) -> None:
    """The global state: the time used, and then the traits of the side's units and of the enemy's, by slot."""
    width = PLACE + layout.traits
    values[0] = roster.time_used
    for turn in range(2):
        army = values[1 + turn * (len(values) // 2) :]
        for unit in members(state.alive[side ^ turn]):
            for trait in range(width):
                army[unit * width + trait] = roster.traits[side ^ turn, unit, trait]


@inline
def lead_in_hp(state: Record, start_hp0: int, start_hp1: int) -> float:
    """Side 0's share of its hit points, less side 1's."""
    return total(state.alive[0], state.hp[0]) / start_hp0 - total(state.alive[1], state.hp[1]) / start_hp1
