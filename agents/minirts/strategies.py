"""Carrying out the scenario's strategies, and the agents that do nothing else."""

import numpy as np
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import count, members, nth
from ...sim.dice import below, roll
from ...sim.errors import InputError, unknown
from ...sim.grid.minirts.scenario import MiniScenario, name_code
from ...sim.grid.minirts.state import MAX_LANES, NOBODY, done, facing, group_attack_move, group_move
from ...sim.grid.state import length
from ...sim.kernel import Record, inline, int64, kernel
from ...sim.match import Bytes, Params

_WHICH, _HOW_LONG = range(2)  # what the dice are rolled for
_REACHED = 3  # a group goes on once its centre is this close to a point of its route
_NO_SUCH_ORDER = -1
PLAN = np.dtype(
    [
        ("started", "i8"),
        ("strategy", "i8"),
        ("until", "i8"),  # the cycle at which `switcher` changes
        ("groups", "i8", MAX_LANES),
        ("legs", "i8", MAX_LANES),  # the point of its route that a group is bound for, or past the last, the base
        ("alarmed", "i8", MAX_LANES),
    ],
    align=True,
)


@kernel
def follow(state: Record, world: Record, orders: Record, side: int, plan: Record, strategy: int, units: int) -> None:
    """Give the orders that a strategy calls for now. When it is new, the units are dealt out among its lanes."""
    fresh = not plan.started or plan.strategy != strategy
    plan.started, plan.strategy = True, strategy
    lanes = world.strategies[strategy].lanes
    if fresh:
        plan.groups.fill(0)
        for place, unit in enumerate(members(units)):
            plan.groups[nth(lanes, place % count(lanes))] |= 1 << unit
    for lane in members(lanes):
        plan.groups[lane] &= state.army[side]
        if not plan.groups[lane]:
            continue
        if world.strategies[strategy].attacks:
            _attack(state, world, orders, side, plan, lane, fresh)
        else:
            _defend(state, world, orders, side, plan, lane, fresh)


@inline
def _attack(state: Record, world: Record, orders: Record, side: int, plan: Record, index: int, fresh: bool) -> None:
    lane, group, base = world.lanes[index], plan.groups[index], world.bases[1 - side]
    x, y = _centre(state, world, side, group)
    point = lane.route[min(plan.legs[index], lane.legs - 1)]
    if fresh:
        plan.legs[index] = 0
        # A group that is already in the field skips the points behind it, but never the last.
        while state.tick and plan.legs[index] < lane.legs - 1 and lane.route[plan.legs[index]].x < x:
            plan.legs[index] += 1
    elif done(state, side, group) or (plan.legs[index] < lane.legs and length(point.x - x, point.y - y) <= _REACHED):
        plan.legs[index] = min(plan.legs[index] + 1, lane.legs)
    else:
        return
    if plan.legs[index] == lane.legs:
        group_attack_move(orders, group, base.x, base.y)
    else:
        point = lane.route[plan.legs[index]]
        group_attack_move(orders, group, facing(world, side, point.x), point.y)


@inline
def _centre(state: Record, world: Record, side: int, group: int) -> tuple[int, int]:
    """As side 0 would have it."""
    x = y = 0
    for unit in members(group):
        x, y = x + facing(world, side, state.x[side, unit]), y + state.y[side, unit]
    size = count(group)
    return (2 * x + size) // (2 * size), (2 * y + size) // (2 * size)


@inline
def _defend(state: Record, world: Record, orders: Record, side: int, plan: Record, index: int, fresh: bool) -> None:
    post = world.lanes[index].post
    x, y = facing(world, side, post.x), post.y
    intruder = nearest_enemy(state, side, x, y, world.guard_radius)
    if intruder != NOBODY:
        group_attack_move(orders, plan.groups[index], state.x[1 - side, intruder], state.y[1 - side, intruder])
    elif fresh or plan.alarmed[index]:
        group_move(orders, plan.groups[index], x, y)
    plan.alarmed[index] = intruder != NOBODY


@inline
def nearest_enemy(state: Record, side: int, x: int, y: int, reach: int) -> int:
    """Of the enemy's army, the unit in view that is nearest to a tile and within reach of it."""
    nearest = NOBODY
    for enemy in members(state.army[1 - side]):
        gap = length(state.x[1 - side, enemy] - x, state.y[1 - side, enemy] - y)
        if gap <= reach:
            nearest, reach = enemy, gap - 1
    return nearest


class StrategyParameters(Parameters):
    name: str = "attack-north"
    """One of the scenario's strategies."""

    def check(self, scenario: MiniScenario) -> None:
        if self.name not in scenario.strategies:
            raise InputError(unknown("strategy", self.name, scenario.strategies))


def coded(name: str) -> bytes:
    return np.int64(name_code(name)).tobytes()


@kernel
def fixed(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    """`data` is the strategy's `coded` name."""
    for strategy in range(world.strategy_count):
        if world.strategies[strategy].name == data.view(np.int64)[0]:
            follow(state, world, orders, side, memory.view(PLAN)[0], strategy, state.army[side])
            return
    orders.verb.fill(_NO_SUCH_ORDER)  # a forfeit, where standing idle would pass for a result


class SwitcherParameters(Parameters):
    period: int = Field(default=80, ge=8, le=720)
    """The mean number of cycles between changes. Each wait is from half of it to one and a half."""


_SWITCHER = SwitcherParameters.dtype()


@kernel
def switcher(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan: Record = memory.view(PLAN)[0]
    settings: Record = params.view(_SWITCHER)[0]
    strategy, period = plan.strategy, int64(settings.period)
    if state.tick >= plan.until:
        step = below(roll(key, state.tick, 0, _WHICH), world.strategy_count - plan.started)
        strategy = (strategy + 1 + step) % world.strategy_count
        plan.until = state.tick + period // 2 + below(roll(key, state.tick, 0, _HOW_LONG), period + 1)
    follow(state, world, orders, side, plan, strategy, state.army[side])
