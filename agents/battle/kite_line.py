"""The strongest opponent: a line that wraps round the enemy and is out of range while it reloads."""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.battle.state import POINT
from ...sim.bits import has, members
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .sight import SIGHT, elbow_room, find_friends, fire_at_weakest, look, mean_gap, to_distance, to_enemy
from .vectors import centre, go, limited, place, scaled, sideways


class KiteLineParameters(Parameters):
    """The defaults are tuned: see tuning/kite-line.yaml."""

    room: float = Field(32, ge=8, le=40)
    """Points that a marine keeps from its nearest friend."""
    cohesion: float = Field(0.18, ge=0, le=1)
    """The pull along the line towards its middle, as a share of top speed."""
    lead: float = Field(39, ge=1, le=50)
    """Points by which a marine may be closer to the enemy than the army is on average."""
    inside: float = Field(1, ge=0, le=12)
    """Points within the limit of range to which it steps to fire."""
    outside: float = Field(16, ge=0, le=30)
    """Points beyond the limit of range to which it backs while reloading."""
    caution: float = Field(0.55, ge=0, le=1)
    """The share of its nearest enemy's hit points below which a marine lets that enemy fire at someone else first."""


_SETTINGS = KiteLineParameters.dtype()
_FULL_PULL = 300 * POINT  # from the middle
_ABOUT_TO_FIRE = 2  # ticks


@kernel
def kite_line(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    settings: Record = params.view(_SETTINGS)[0]
    sight: Record = memory.view(SIGHT)[0]
    side &= 1  # spares Numba's checks for negative indices
    firing = watch_and_fire(state, world, orders, side, sight)
    middle = centre(state, side, state.alive[side])
    # Staying equally far from the enemy is what wraps the line round it.
    line = mean_gap(state, side, sight) - settings.lead * POINT
    for unit in members(state.alive[side]):
        enemy = sight.enemy[unit]
        wait = world.cooldown if has(firing, unit) else state.reload[side, unit]
        wanted = world.reach - settings.inside * POINT + max(wait - 1, 0) * world.speed
        outmatched = state.hp[side, unit] < settings.caution * state.hp[1 - side, enemy]
        if outmatched and state.reload[1 - side, enemy] <= _ABOUT_TO_FIRE:
            wanted = np.inf
        wanted = max(min(wanted, world.reach + settings.outside * POINT), line)
        go(orders, unit, keep_line(state, world, side, unit, sight, middle, wanted, settings))


@inline
def watch_and_fire(state: Record, world: Record, orders: Record, side: int, sight: Record) -> int:
    """Keep the nearest enemies and friends up to date, as `keep_line` needs. Returns the set of units that fire."""
    look(state, world, side, sight, 1)
    if state.tick % 2 == 0:
        find_friends(state, side, sight)
    return fire_at_weakest(state, world, orders, side, sight)


@inline
def keep_line(
    state: Record, world: Record, side: int, unit: int, sight: Record, middle: complex, wanted: float, settings: Record
) -> complex:
    """The move to the wanted distance from the nearest enemy, and sideways by the settings `room` and `cohesion`."""
    to_nearest = to_enemy(state, side, unit, sight)
    pull = scaled(limited(middle - place(state, side, unit), _FULL_PULL), settings.cohesion * world.speed / _FULL_PULL)
    flock = sideways(pull + elbow_room(state, side, unit, sight, settings.room * POINT), to_nearest)
    return limited(flock, world.speed) + limited(to_distance(to_nearest, wanted), 2 * world.speed)
