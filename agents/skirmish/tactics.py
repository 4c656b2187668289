"""The script that `champion` starts from: let the enemy walk into the first blow, and pull wounded units back."""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import has, members
from ...sim.grid.state import MAX_UNITS, attack, damage_range, distance, hold, unit_type
from ...sim.grid.tiles import steps_into
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .actions import destination, give
from .targets import NOBODY, within


class TacticsParameters(Parameters):
    melee_wait: int = Field(8, ge=0, le=8)
    """A melee unit waits for an enemy that is walking up and at most this many steps out of range."""
    ranged_wait: int = Field(5, ge=0, le=8)
    """The same for a ranged unit."""
    melee_bias: int = Field(27, ge=-60, le=60)
    """Hit points that a melee unit adds to a ranged enemy's when it looks for the weakest."""
    ranged_bias: int = Field(37, ge=-60, le=60)
    """The same for a ranged unit."""
    melee_flee: int = Field(7, ge=0, le=60)
    """With fewer hit points than this, a melee unit steps back from melee enemies."""
    ranged_flee: int = Field(38, ge=0, le=60)
    """The same for a ranged unit."""
    finish: int = Field(19, ge=0, le=40)
    """No unit steps back from a target with at most these hit points."""
    relief: int = Field(22, ge=0, le=40)
    """Nor unless a friend has this many more."""
    pull: int = Field(2, ge=0, le=20)
    """Steps that a unit walks further for an enemy with 100 fewer hit points."""


_SETTINGS = TacticsParameters.dtype()
TACTICS = np.dtype([("settings", _SETTINGS), ("hp_left", "i2", MAX_UNITS)], align=True)
_WORST = 1 << 30


@kernel
def decide(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    tactics: Record = memory.view(TACTICS)[0]
    tactics.settings = params.view(_SETTINGS)[0]
    follow_tactics(state, world, orders, side, tactics)


@kernel
def follow_tactics(state: Record, world: Record, orders: Record, side: int, tactics: Record) -> None:
    settings, survivors = tactics.settings, state.alive[1 - side]
    for enemy in range(MAX_UNITS):
        tactics.hp_left[enemy] = state.hp[1 - side, enemy]
    for unit in members(state.ready[side]):
        reach = unit_type(state, world, side, unit).range
        bias = int(settings.ranged_bias if reach > 1 else settings.melee_bias)
        target, lowest, steps, brawlers = NOBODY, _WORST, 0, 0
        for enemy in members(survivors):
            apart, is_ranged = distance(state, side, unit, enemy), unit_type(state, world, 1 - side, enemy).range > 1
            brawlers |= (apart <= 1 and not is_ranged) << enemy
            cost = tactics.hp_left[enemy] + bias * is_ranged
            if apart > reach:
                cost = _WORST // 2 + 100 * apart + int(settings.pull) * cost
            if cost < lowest:
                target, lowest, steps = enemy, cost, max(apart - reach, 0)
        if target == NOBODY:
            continue
        is_wounded = state.hp[side, unit] < (settings.ranged_flee if reach > 1 else settings.melee_flee)
        may_flee = brawlers != 0 and is_wounded and tactics.hp_left[target] > settings.finish
        if (
            may_flee
            and _is_relieved(state, side, unit, int(settings.relief))
            and flee(state, orders, side, unit, brawlers)
        ):
            continue
        if 0 < steps <= (settings.ranged_wait if reach > 1 else settings.melee_wait) and _is_walking(
            state, world, 1 - side, target
        ):
            hold(orders, unit)
            continue
        attack(orders, unit, target)
        if steps == 0:
            tactics.hp_left[target] -= damage_range(state, world, side, unit, target)[0]
            survivors &= ~((tactics.hp_left[target] <= 0) << target)


@inline
def _is_walking(state: Record, world: Record, side: int, unit: int) -> bool:
    return not has(state.holding[side], unit) and not within(
        state, side, unit, unit_type(state, world, side, unit).range
    )


@inline
def _is_relieved(state: Record, side: int, unit: int, relief: int) -> bool:
    healthiest = 0
    for friend in members(state.alive[side]):
        healthiest = max(healthiest, state.hp[side, friend])
    return bool(healthiest > state.hp[side, unit] + relief)


@inline
def flee(state: Record, orders: Record, side: int, unit: int, enemies: int) -> bool:
    best, furthest = NOBODY, -1
    for step in members(steps_into(state.free, state.x[side, unit], state.y[side, unit]) << MAX_UNITS):
        (x, y), nearest = destination(state, side, unit, step), _WORST
        for enemy in members(enemies):
            nearest = min(nearest, (x - state.x[1 - side, enemy]) ** 2 + (y - state.y[1 - side, enemy]) ** 2)
        if nearest > furthest:
            best, furthest = step, nearest
    if best != NOBODY:
        give(state, orders, side, unit, best)
    return best != NOBODY
