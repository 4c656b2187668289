"""Dynamic formations, after van der Heijden, Bakkes and Spronck (2008)."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from ...sim.agent import Parameters
from ...sim.battle.state import MAX_UNITS, POINT, in_range
from ...sim.bits import has, members
from ...sim.documents import KeyedError
from ...sim.errors import unknown
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .clusters import CLUSTERS, find_clusters, nearest_cluster
from .sight import SIGHT, look, shoot, shooters, stand_off, to_enemy, weakest_in_range
from .slots import MAX_GROUPS, SLOTS, assign_slots, fill_gap, leader_of
from .vectors import centre, dot, forward, go, nearest_to, on_field, place, resized, scaled, square, turned

RELATIVE, LEADER, CENTRE, NEARBY = range(4)
OVERRUN, HOLD, RETREAT, BOUNCE, BORDER = range(5)

# The parameters of the paper's MatchRunner I, which are those that are learned.
LEARNED = ("spacing", "line_gap", "wedge", "speed", "groups", "per_line", "selection", "combat")
# The paper's appendix: what it learned against three entries of the 2007 ORTS tournament, in the order of LEARNED.
PRESETS = {
    "blekinge": (35, 15, 6, 1, 5, 25, "centre", "bounce"),
    "ubc": (25, 20, 8, 1, 8, 25, "centre", "bounce"),
    "warsaw-b": (30, 10, 2, 1, 5, 50, "nearby", "retreat"),
}


class FormationParameters(Parameters):
    """`preset=NAME` stands for all eight values of one of PRESETS; values given beside it take their place."""

    spacing: int = Field(30, ge=5, le=50)
    """α: points between neighbours in a line."""
    line_gap: int = Field(10, ge=5, le=50)
    """β: points between one line and the next."""
    wedge: int = Field(2, ge=-50, le=50)
    """γ: points by which each file stands ahead of its neighbour nearer the leader; below 0, behind."""
    speed: int = Field(1, ge=1, le=3)
    """δ: points a tick at which a formation marches."""
    groups: int = Field(5, ge=1, le=MAX_GROUPS)
    """φ: how many formations the army is split into."""
    per_line: int = Field(50, ge=1, le=50)
    """ψ: marines in each line."""
    selection: Literal["relative", "leader", "centre", "nearby"] = "nearby"
    """Which enemy each marine goes for."""
    combat: Literal["overrun", "hold", "retreat", "bounce", "border"] = "retreat"
    """How a marine moves once it is fighting."""
    kmeans_rounds: int = Field(1, gt=0, le=100)
    """The most rounds of k-means on the enemy; it stops once no mean moves. It is not in the default search space."""

    @model_validator(mode="before")
    @classmethod
    def _expand_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "preset" not in values:
            return values
        given = dict(values)
        name = str(given.pop("preset"))
        if name not in PRESETS:
            raise KeyedError(unknown("preset", name, PRESETS), "preset")
        return dict(zip(LEARNED, PRESETS[name], strict=True)) | given


SHAPE = FormationParameters.dtype()

MEMORY = np.dtype(
    [
        ("sight", SIGHT),
        ("slots", SLOTS),
        ("enemy", CLUSTERS),
        ("facing", "c16", MAX_GROUPS),
        ("objective", "c16", MAX_GROUPS),  # the centre of the enemy cluster that the group attacks
        ("target", "u1", MAX_UNITS),
        ("selected", "i8"),  # the units that have a target
        ("firing", "i8"),
    ],
    align=True,
)

_LOOK_PERIOD = 2
_PLAN_PERIOD = 8
_TURN = 0.3  # of the way to its new course that a formation turns with each plan
_OUT_OF_PLACE = 16 * POINT
_WAITING_PACE = 0.5  # of its speed at which a formation marches while a marine is out of place
_COMBAT_DISTANCE = 1.5  # in ranges: with an enemy this close to any of its marines, a formation fights
_INSIDE_RANGE = 1 * POINT
_OUTSIDE_RANGE = 3 * POINT


@kernel
def formation(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    shape: Record = params.view(SHAPE)[0]
    plan: Record = memory.view(MEMORY)[0]
    if state.tick == 0:
        form_up(state, side, forward(side), shape, plan)
    command(state, world, orders, side, shape, plan)


@kernel
def form_up(state: Record, side: int, facing: complex, shape: Record, plan: Record) -> None:
    assign_slots(state, side, facing, int(shape.groups), int(shape.per_line), plan.slots)
    plan.facing.fill(facing)
    _steer(state, side, shape, plan)


@kernel
def command(state: Record, world: Record, orders: Record, side: int, shape: Record, plan: Record) -> None:
    side &= 1  # spares Numba's checks for negative indices
    look(state, world, side, plan.sight, _LOOK_PERIOD)
    plan.firing = shooters(state, world, side, plan.sight)
    for group in range(MAX_GROUPS):
        for fallen in members(plan.slots.groups[group] & ~state.alive[side]):
            fill_gap(plan.slots, group, fallen)
    if state.tick % _PLAN_PERIOD == _PLAN_PERIOD - 1:
        _steer(state, side, shape, plan)
    for group in range(MAX_GROUPS):
        if not plan.slots.groups[group]:
            continue
        if _in_combat(state, world, side, plan.slots.groups[group], plan.sight):
            _fight(state, world, orders, side, group, shape, plan)
        else:
            _march(state, world, orders, side, group, shape, plan)


@kernel
def _steer(state: Record, side: int, shape: Record, plan: Record) -> None:
    """Each leader turns towards the nearest cluster of the enemy, and all will select their targets afresh."""
    find_clusters(state, 1 - side, plan.enemy, int(shape.kmeans_rounds))
    plan.selected = 0
    for group in range(MAX_GROUPS):
        if plan.slots.groups[group]:
            leader = place(state, side, leader_of(plan.slots, group))
            plan.objective[group] = plan.enemy.centre[nearest_cluster(plan.enemy, leader)]
            turn = resized(plan.objective[group] - leader, 1.0) - plan.facing[group]
            plan.facing[group] = resized(plan.facing[group] + scaled(turn, _TURN), 1.0)


@inline
def _in_combat(state: Record, world: Record, side: int, units: int, sight: Record) -> bool:
    distance = _COMBAT_DISTANCE * world.reach
    if sight.gap <= distance + 2 * world.speed * world.cooldown:
        for unit in members(units):
            if state.reload[side, unit] > 0 or square(to_enemy(state, side, unit, sight)) <= distance**2:
                return True
    return False


@inline
def _slot_place(world: Record, shape: Record, slots: Record, unit: int, leader: complex, facing: complex) -> complex:
    file = slots.file[unit]
    slot = complex(abs(file) * shape.wedge - slots.line[unit] * shape.line_gap, file * shape.spacing)
    return on_field(world, leader + turned(scaled(slot, POINT), facing))


def slot_places(
    state: Record, world: Record, side: int, params: Params, memory: Bytes
) -> Iterable[tuple[float, float]]:
    """Where each marine belongs, for a replay to mark."""
    places = np.zeros(MAX_UNITS, complex)
    _fill_slot_places(state, world, side, params.view(SHAPE)[0], memory[: MEMORY.itemsize].view(MEMORY)[0], places)
    return [(spot.real, spot.imag) for spot in places[places != 0].tolist()]


@kernel
def _fill_slot_places(state: Record, world: Record, side: int, shape: Record, plan: Record, places: Record) -> None:
    for group in range(MAX_GROUPS):
        for unit in members(plan.slots.groups[group] & state.alive[side]):
            leader = place(state, side, leader_of(plan.slots, group))
            places[unit] = _slot_place(world, shape, plan.slots, unit, leader, plan.facing[group])


@inline
def _march(state: Record, world: Record, orders: Record, side: int, group: int, shape: Record, plan: Record) -> None:
    """All take the leader's step, plus whatever brings them to their slot at up to top speed."""
    slots, facing, straggling = plan.slots, plan.facing[group], False
    leader = place(state, side, leader_of(slots, group))
    for unit in members(slots.groups[group]):
        to_slot = _slot_place(world, shape, slots, unit, leader, facing) - place(state, side, unit)
        straggling |= square(to_slot) > _OUT_OF_PLACE**2
        go(orders, unit, to_slot)
    stride = scaled(facing, min(shape.speed * POINT, world.speed) * (_WAITING_PACE if straggling else 1.0))
    for unit in members(slots.groups[group]):
        go(orders, unit, complex(orders.dx[unit], orders.dy[unit]) + stride)


@inline
def _fight(state: Record, world: Record, orders: Record, side: int, group: int, shape: Record, plan: Record) -> None:
    sight, back = plan.sight, scaled(plan.facing[group], -world.speed)
    for unit in members(plan.slots.groups[group]):
        if shape.selection == NEARBY:
            plan.target[unit] = sight.enemy[unit]
        elif not (has(plan.selected, unit) and has(state.alive[1 - side], plan.target[unit])):
            select_targets(state, world, side, group, shape, plan)
        target, wait = plan.target[unit], state.reload[side, unit]
        if has(plan.firing, unit):
            wait = world.cooldown
            worth_a_shot = sight.hp_left[target] > 0 and in_range(state, world, side, unit, target)
            enemy = target if worth_a_shot else weakest_in_range(state, world, side, unit, sight)
            shoot(world, orders, unit, enemy, sight)
        to_nearest, to_target = (
            to_enemy(state, side, unit, sight),
            place(state, 1 - side, target) - place(state, side, unit),
        )
        go(orders, unit, combat_move(world, shape, wait, to_nearest, to_target, back))


@kernel
def select_targets(state: Record, world: Record, side: int, group: int, shape: Record, plan: Record) -> None:
    """The schemes other than `nearby`. Each picks the enemy nearest to a place in the cluster under attack."""
    units, facing = plan.slots.groups[group], plan.facing[group]
    middle, leader = centre(state, side, units), leader_of(plan.slots, group)
    for chooser in members(units if shape.selection == RELATIVE else 1 << leader):
        offset = 0j if shape.selection == CENTRE else place(state, side, chooser) - middle
        mirrored = offset - scaled(facing, 2 * dot(offset, facing))
        plan.target[chooser] = nearest_to(state, world, 1 - side, plan.objective[group] + mirrored)
    if shape.selection != RELATIVE:
        for unit in members(units):
            plan.target[unit] = plan.target[leader]
    plan.selected |= units


@inline
def combat_move(
    world: Record, shape: Record, wait: int, to_nearest: complex, to_target: complex, back: complex
) -> complex:
    """A marine advances at the formation's speed and gives way at top speed. It can fire in `wait` ticks."""
    if shape.combat == HOLD or (wait == 0 and shape.combat != OVERRUN):
        if square(to_nearest) <= world.reach**2:
            return 0j
        wish = resized(to_target, shape.speed * POINT)
        return stand_off(world.speed, wish, to_nearest, world.reach - _INSIDE_RANGE)
    if shape.combat == OVERRUN or (shape.combat == BOUNCE and 2 * wait <= world.cooldown):
        return resized(to_target, shape.speed * POINT)
    if shape.combat == BORDER and square(to_nearest) >= (world.reach + _OUTSIDE_RANGE) ** 2:
        return 0j
    return back
