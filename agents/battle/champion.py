"""Our own design. Each marine rates nine steps by the guns that would cover it there and by the shot it would have.

The wounded fear guns most, so they fire while the enemy reloads and leave the return fire to the healthy. Damage is
then spread over an army that stays whole, while the enemy loses marines one by one.
"""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.battle.state import MAX_UNITS, POINT, flagged, square_to
from ...sim.bits import has, members
from ...sim.kernel import Record, inline, int32, kernel
from ...sim.match import Bytes, Params
from .kite_line import keep_line, watch_and_fire
from .sight import SIGHT, mean_gap, to_enemy
from .vectors import COMPASS, centre, go, length, limited, on_field, place, resized, scaled, square


class ChampionParameters(Parameters):
    """The defaults are tuned: see tuning/champion.yaml."""

    room: float = Field(38, ge=8, le=40)
    """Points that a marine keeps from its nearest friend."""
    cohesion: float = Field(1, ge=0, le=1)
    """The pull along the line towards its middle, as a share of top speed."""
    lead: float = Field(14, ge=1, le=50)
    """Points by which a marine may be closer to the enemy than the army is on average."""
    outside: float = Field(15, ge=0, le=30)
    """Points beyond the limit of range at which it reloads."""
    discipline: float = Field(0.13, ge=0, le=2)
    """The cost of straying one step from its place in the line. A shot is worth 1."""
    fear: float = Field(0.58, ge=0, le=2)
    """The cost of each gun that covers a healthy marine."""
    wounded_fear: float = Field(3.6, ge=0, le=4)
    """What is added to that cost as its hit points fall to nothing."""
    reloading_fear: float = Field(0.3, ge=0, le=4)
    """What is added to that cost while it has no shot to give in return."""
    berth: float = Field(3.5, ge=0, le=15)
    """Points beyond the limit of range at which a loaded gun starts to count."""
    respite: float = Field(6, ge=0, le=6)
    """Points by which that distance shrinks for each tick that the gun needs to reload."""
    finishing: float = Field(1.3, ge=0, le=4)
    """What is added to a shot's worth as its target's hit points fall to nothing."""
    foresight: float = Field(0.15, ge=0, le=1.5)
    """How much of its last step an enemy is expected to repeat."""


_SETTINGS = ChampionParameters.dtype()
MEMORY = np.dtype(
    [
        ("sight", SIGHT),
        ("last_seen", "c16", MAX_UNITS),
        ("expected", "c16", MAX_UNITS),
    ],
    align=True,
)


@kernel
def champion(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    settings: Record = params.view(_SETTINGS)[0]
    plan: Record = memory.view(MEMORY)[0]
    side &= 1  # spares Numba's checks for negative indices
    sight = plan.sight
    firing = watch_and_fire(state, world, orders, side, sight)
    for enemy in members(state.alive[1 - side]):
        here = place(state, 1 - side, enemy)
        plan.expected[enemy] = here + scaled(here - plan.last_seen[enemy], settings.foresight * (state.tick > 0))
        plan.last_seen[enemy] = here
    middle, line = centre(state, side, state.alive[side]), mean_gap(state, side, sight) - settings.lead * POINT
    horizon = world.reach + settings.berth * POINT + 2 * world.speed
    for unit in members(state.alive[side]):
        wait = max((world.cooldown if has(firing, unit) else state.reload[side, unit]) - 1, 0)
        wanted = max(world.reach + min((wait - 1) * world.speed, settings.outside * POINT), line)
        wish = keep_line(state, world, side, unit, sight, middle, wanted, settings)
        if square(to_enemy(state, side, unit, sight)) < horizon**2:
            enemies = _within(state, side, unit, horizon, sight.flags)
            wish = _best_step(state, world, side, unit, wait, enemies, limited(wish, world.speed), settings, plan)
        go(orders, unit, wish)


@inline
def _within(state: Record, side: int, unit: int, distance: float, flags: Record) -> int:
    x, y, limit = state.x[side, unit], state.y[side, unit], int32(distance**2)
    for enemy in range(MAX_UNITS):
        flags[enemy] = square_to(state, 1 - side, enemy, x, y) < limit
    return flagged(flags)


@inline
def _best_step(
    state: Record,
    world: Record,
    side: int,
    unit: int,
    wait: int,
    enemies: int,
    wish: complex,
    settings: Record,
    plan: Record,
) -> complex:
    here, ahead = place(state, side, unit), resized(to_enemy(state, side, unit, plan.sight), world.speed)
    wounds = 1 - state.hp[side, unit] / world.army_hp[side]
    fear = settings.fear + settings.wounded_fear * wounds**2 + settings.reloading_fear * (wait > 0)
    best, highest = wish, -np.inf
    for heading in COMPASS:
        offset = ahead * heading if heading else wish
        spot, guns, shot = on_field(world, here + offset), 0.0, 0.0
        for enemy in members(enemies):
            inside = world.reach - length(plan.expected[enemy] - spot)
            berth = (settings.berth - settings.respite * max(state.reload[1 - side, enemy] - 1, 0)) * POINT
            guns += _ramp(inside + berth, 2 * world.speed)
            worth = 1 + settings.finishing * (1 - state.hp[1 - side, enemy] / world.army_hp[1 - side])
            shot = max(shot, worth * _ramp(inside + POINT, 2 * POINT))
        value = shot * (wait == 0) - fear * guns - settings.discipline * length(offset - wish) / world.speed
        if value > highest:
            best, highest = offset, value
    return best


@inline
def _ramp(value: float, width: float) -> float:
    return min(max(value * (1 / width), 0.0), 1.0)
