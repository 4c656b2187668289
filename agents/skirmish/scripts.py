"""The scripted agents."""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import count, has, members, nth
from ...sim.dice import below, roll
from ...sim.grid.state import MAX_UNITS, attack, damage_range, distance, hold, move, unit_type
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .actions import blows_and_steps, give
from .tactics import flee
from .targets import NOBODY, engine_choice, nearest, within


@kernel
def attack_nearest(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    side &= 1  # spares Numba's checks for negative indices
    for unit in members(state.ready[side]):
        attack(orders, unit, nearest(state, side, unit, state.alive[1 - side], roll(key, state.tick, unit, 0)))


@kernel
def stand_ground(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    for unit in members(state.ready[side]):
        enemy = engine_choice(state, world, side, unit, unit_type(state, world, side, unit).range)
        if enemy == NOBODY:
            hold(orders, unit)
        else:
            attack(orders, unit, enemy)


class AttackMoveParameters(Parameters):
    period: int = Field(default=50, ge=1, le=1000)
    """Cycles between orders. A new order also makes each unit choose its target afresh."""


_ATTACK_MOVE = AttackMoveParameters.dtype()
ATTACK_MOVE_MEMORY = np.dtype(
    [("next_order", "i8"), ("x", "i8"), ("y", "i8"), ("target", "i1", MAX_UNITS)],
    align=True,
)


@kernel
def attack_move(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan: Record = memory.view(ATTACK_MOVE_MEMORY)[0]
    if state.tick >= plan.next_order:
        settings: Record = params.view(_ATTACK_MOVE)[0]
        period = int(settings.period)
        plan.next_order = (state.tick // period + 1) * period
        plan.x = _mean(state.x[1 - side], state.alive[1 - side], roll(key, state.tick, 0, 0))
        plan.y = _mean(state.y[1 - side], state.alive[1 - side], roll(key, state.tick, 1, 0))
        plan.target.fill(NOBODY)
    for unit in members(state.ready[side]):
        kind = unit_type(state, world, side, unit)
        target = plan.target[unit]
        best = engine_choice(state, world, side, unit, max(kind.reaction, kind.range))
        if (
            target == NOBODY
            or not has(state.alive[1 - side], target)
            or _outranks(state, world, 1 - side, best, target)
        ):
            target = plan.target[unit] = best
        if target == NOBODY:
            move(orders, unit, plan.x, plan.y)
        else:
            attack(orders, unit, target)


@inline
def _mean(coordinates: Record, units: int, rolled: int) -> int:
    """Rounded to the nearest tile. Halves go to the dice, as rounding them up would favour one side."""
    total, size = 0, count(units)
    for unit in members(units):
        total += coordinates[unit]
    return (2 * total + size - (rolled & 1)) // (2 * size)


@inline
def _outranks(state: Record, world: Record, side: int, unit: int, other: int) -> bool:
    if unit == NOBODY:
        return False
    return bool(unit_type(state, world, side, unit).priority > unit_type(state, world, side, other).priority)


FOCUS_FIRE_MEMORY = np.dtype([("hp_left", "i2", MAX_UNITS)], align=True)


@kernel
def focus_fire(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    tally: Record = memory.view(FOCUS_FIRE_MEMORY)[0]
    for enemy in range(MAX_UNITS):
        tally.hp_left[enemy] = state.hp[1 - side, enemy]
    survivors = state.alive[1 - side]
    for unit in members(state.ready[side]):
        weakest = NOBODY
        for enemy in members(survivors & within(state, side, unit, unit_type(state, world, side, unit).range)):
            if weakest == NOBODY or tally.hp_left[enemy] < tally.hp_left[weakest]:
                weakest = enemy
        if weakest != NOBODY:
            attack(orders, unit, weakest)
            tally.hp_left[weakest] -= damage_range(state, world, side, unit, weakest)[0]
            if tally.hp_left[weakest] <= 0:
                survivors &= ~(1 << weakest)
        elif survivors:
            attack(orders, unit, nearest(state, side, unit, survivors, roll(key, state.tick, unit, 0)))


@kernel
def kite(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    focus_fire(state, world, orders, side, key, params, data, memory)
    for unit in members(state.ready[side]):
        kind, pursuers = unit_type(state, world, side, unit), 0
        for enemy in members(state.alive[1 - side]):
            reach = unit_type(state, world, 1 - side, enemy).range
            pursuers |= (reach < kind.range and distance(state, side, unit, enemy) <= reach + 1) << enemy
        if pursuers:
            flee(state, orders, side, unit, pursuers)


@kernel
def random(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    for unit in members(state.ready[side]):
        actions = blows_and_steps(state, world, side, unit)
        # One past the end of the set is standing still for a cycle.
        action = nth(actions, below(roll(key, state.tick, unit, 0), count(actions) + 1))
        if action >= 0:
            give(state, orders, side, unit, action)
