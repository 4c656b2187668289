"""Five scripted opponents, each written from a short account of one tactic. All shoot the weakest enemy in range."""

import math

import numpy as np

from ...sim.battle.state import MAX_UNITS, POINT, SHEEP, nearest, stands
from ...sim.bits import count, members, total
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from .clusters import CLUSTERS, find_clusters, nearest_cluster, weakest_cluster
from .sight import SIGHT, elbow_room, find_friends, fire_at_weakest, look, stand_off, to_enemy
from .spots import find_nearest, found
from .vectors import (
    COMPASS,
    ORDER,
    centre,
    dot,
    forward,
    go,
    length,
    limited,
    nearest_to,
    on_field,
    place,
    resized,
    scaled,
    set_of,
    sort_along,
    square,
)

_LOOK_PERIOD = 2
_PLAN_PERIOD = 8
_INSIDE_RANGE = 2 * POINT  # how far within the limit of range they stand
_ROOM = 2.5  # between neighbours, in radii
_PACE = 2 / 3  # of a body of marines, as a share of top speed, so that stragglers catch up
_SQUAD_SIZE = 10
_FAN_DEPTH = 8 * POINT  # within range of a squad's target
_GRID_RANKS = 2
_GRID_PITCH = 3.5  # in radii
_GRID_BREAKS = 2  # in ranges from the enemy
_GATHERING_TICKS = 60

MEMORY = np.dtype(
    [
        ("sight", SIGHT),
        ("clusters", CLUSTERS),
        ("goal", "c16", MAX_UNITS),
        ("wish", "c16", MAX_UNITS),  # the move of this tick, before `_close_in`
        ("order", ORDER),
        ("second_order", ORDER),
        ("sheep", "u1", MAX_UNITS),
        ("anchor", "c16"),
        ("facing", "c16"),
        ("engaged", "?"),
    ],
    align=True,
)


@inline
def _look_and_fire(state: Record, world: Record, orders: Record, side: int, memory: Bytes) -> Record:
    plan: Record = memory.view(MEMORY)[0]
    look(state, world, side, plan.sight, _LOOK_PERIOD)
    plan.engaged |= plan.sight.gap <= world.reach
    fire_at_weakest(state, world, orders, side, plan.sight)
    return plan


@kernel
def _close_in(state: Record, world: Record, orders: Record, side: int, plan: Record) -> None:
    """Each marine makes the move that it wishes, but stops once its nearest enemy is in range."""
    side &= 1
    speed, wanted = float(world.speed), float(world.reach - _INSIDE_RANGE)
    for unit in range(world.army_size[side]):  # with the dead too, the loop is vectorised
        move = stand_off(speed, plan.wish[unit], to_enemy(state, side, unit, plan.sight), wanted)
        go(orders, unit, scaled(move, stands(state, side, unit)))


@kernel
def line(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    side &= 1  # spares Numba's checks for negative indices
    plan = _look_and_fire(state, world, orders, side, memory)
    ahead = forward(side)
    if state.tick == 0:
        plan.anchor = centre(state, side, state.alive[side])
    plan.anchor += scaled(ahead, _PACE * world.speed)
    plan.engaged |= not 0 < plan.anchor.real < world.width
    if state.tick % _PLAN_PERIOD == 0:
        _pair_off(state, world, side, plan)
    reach, anchor, engaged = float(world.reach), plan.anchor, plan.engaged
    for unit in range(world.army_size[side]):
        here, goal = place(state, side, unit), plan.goal[unit]
        along = ((goal.real if engaged else anchor.real) - here.real) * ahead.real
        plan.wish[unit] = complex(min(max(along, -reach), reach) * ahead.real, goal.imag - here.imag)
    _close_in(state, world, orders, side, plan)


@kernel
def _pair_off(state: Record, world: Record, side: int, plan: Record) -> None:
    """Pairs the two armies in the order of their y, and spreads out goals that are too close for the bodies."""
    side &= 1
    across = forward(side) * 1j
    size = sort_along(state, side, state.alive[side], across, plan.order)
    enemies = sort_along(state, 1 - side, state.alive[1 - side], across, plan.second_order)
    lowest, pushed = -np.inf, 0j
    for rank in range(size):
        partner = place(state, 1 - side, plan.second_order[(2 * rank + 1) * enemies // (2 * size)])
        push = max(lowest - dot(partner, across), 0.0)
        plan.goal[plan.order[rank]] = partner + scaled(across, push)
        lowest, pushed = dot(partner, across) + push + _ROOM * world.radius, pushed + scaled(across, push / size)
    for unit in members(state.alive[side]):
        plan.goal[unit] -= pushed
    if plan.engaged:
        _bend_in(state, world, side, plan)


@inline
def _bend_in(state: Record, world: Record, side: int, plan: Record) -> None:
    """Past the end of the enemy, the line bends in until it has someone in range."""
    spots = plan.sight.spots
    for unit in members(state.alive[side]):
        spot = on_field(world, plan.goal[unit])
        spots.x[unit], spots.y[unit] = int(spot.real), int(spot.imag)
    find_nearest(state, 1 - side, spots)
    for unit in members(state.alive[side]):
        enemy = place(state, 1 - side, found(spots, unit))
        plan.goal[unit] = enemy + limited(plan.goal[unit] - enemy, world.reach - 2 * _INSIDE_RANGE)


@kernel
def squads(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan = _look_and_fire(state, world, orders, side, memory)
    if state.tick % _PLAN_PERIOD == 0:
        find_friends(state, side, plan.sight)
        _send_squads(state, world, side, plan)
    for unit in members(state.alive[side]):
        wish = limited(plan.goal[unit] - place(state, side, unit), world.speed)
        plan.wish[unit] = wish + elbow_room(state, side, unit, plan.sight, _ROOM * world.radius)
    _close_in(state, world, orders, side, plan)


@kernel
def _send_squads(state: Record, world: Record, side: int, plan: Record) -> None:
    """Cuts the army into squads afresh, so that they merge as it shrinks, and gives each a place to fan out."""
    army = state.alive[side]
    find_clusters(state, 1 - side, plan.clusters, 1)
    across = (centre(state, 1 - side, state.alive[1 - side]) - centre(state, side, army)) * 1j
    size = sort_along(state, side, army, across, plan.order)
    number = max((size + _SQUAD_SIZE // 2) // _SQUAD_SIZE, 1)
    for index in range(number):
        squad = set_of(plan.order, index * size // number, (index + 1) * size // number)
        middle = centre(state, side, squad)
        cluster = nearest_cluster(plan.clusters, middle)
        if total(squad, state.hp[side]) < total(plan.clusters.units[cluster], state.hp[1 - side]):
            cluster = weakest_cluster(state, 1 - side, plan.clusters, middle)
        target = place(state, 1 - side, _nearest_of(state, 1 - side, plan.clusters.units[cluster], middle))
        _fan_out(state, world, side, squad, target, plan)


@inline
def _nearest_of(state: Record, side: int, units: int, spot: complex) -> int:
    best, least = 0, np.inf
    for unit in members(units):
        if square(place(state, side, unit) - spot) < least:
            best, least = unit, square(place(state, side, unit) - spot)
    return best


@kernel
def _fan_out(state: Record, world: Record, side: int, squad: int, target: complex, plan: Record) -> None:
    """Goals on an arc round the target: at the limit of range, or from afar a plan's march closer than now."""
    back = centre(state, side, squad) - target
    radius = max(length(back) - _PACE * world.speed * _PLAN_PERIOD, world.reach - _FAN_DEPTH)
    back = resized(back, 1.0)
    size = sort_along(state, side, squad, back * 1j, plan.second_order)
    for rank in range(size):
        aside = (rank - (size - 1) / 2) * _ROOM * world.radius
        plan.goal[plan.second_order[rank]] = target + resized(back * complex(radius, aside), radius)


@kernel
def grid_advance(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan = _look_and_fire(state, world, orders, side, memory)
    if state.tick % _PLAN_PERIOD == 0:
        _lay_grid(state, world, side, plan)
    for unit in members(state.alive[side]):
        to_nearest = to_enemy(state, side, unit, plan.sight)
        # Close to the enemy the grid gives way, and each marine steps up to the set distance.
        close = plan.engaged and square(to_nearest) < (_GRID_BREAKS * world.reach) ** 2
        plan.wish[unit] = to_nearest if close else plan.goal[unit] - place(state, side, unit)
    _close_in(state, world, orders, side, plan)


@kernel
def _lay_grid(state: Record, world: Record, side: int, plan: Record) -> None:
    middle = centre(state, side, state.alive[side])
    if state.tick < _GATHERING_TICKS:
        facing, anchor = forward(side), middle
    else:
        find_clusters(state, 1 - side, plan.clusters, 1)
        course = resized(plan.clusters.centre[weakest_cluster(state, 1 - side, plan.clusters, middle)] - middle, 1.0)
        facing = resized(centre(state, 1 - side, state.alive[1 - side]) - middle, 1.0)
        anchor = middle + scaled(course, _PACE * world.speed * _PLAN_PERIOD)
    size = sort_along(state, side, state.alive[side], facing * 1j, plan.order)
    for first in range(0, size, _GRID_RANKS):
        file = set_of(plan.order, first, min(first + _GRID_RANKS, size))
        for rank in range(sort_along(state, side, file, facing, plan.second_order)):
            node = complex(rank - (count(file) - 1) / 2, (first + 1 - size / 2) / _GRID_RANKS)
            plan.goal[plan.second_order[rank]] = anchor + facing * scaled(node, _GRID_PITCH * world.radius)


_SWARM_COHESION = 1 / (150 * POINT)  # at this distance from the middle, it pulls as hard as the enemy
_SWARM_OPENS = 2.5  # in ranges from the enemy
_SWARM_SPREAD = 0.7  # sideways speed near the enemy, as a share of the speed forwards


@kernel
def swarm(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan = _look_and_fire(state, world, orders, side, memory)
    if state.tick % (_PLAN_PERIOD // 2) == 0:
        find_friends(state, side, plan.sight)
        plan.anchor = centre(state, side, state.alive[side])
        plan.facing = resized(
            place(state, 1 - side, nearest_to(state, world, 1 - side, plan.anchor)) - plan.anchor, 1.0
        )
    for unit in members(state.alive[side]):
        outwards, to_nearest = place(state, side, unit) - plan.anchor, to_enemy(state, side, unit, plan.sight)
        gap = length(to_nearest)
        if plan.sight.gap > _SWARM_OPENS * world.reach:
            heading = scaled(plan.facing, _PACE) - scaled(outwards, _SWARM_COHESION)
        else:
            # Each marine circles its nearest enemy, away from the middle of the swarm, until it has a shot.
            around = to_nearest * 1j if dot(outwards, to_nearest * 1j) > 0 else to_nearest * -1j
            heading = resized(to_nearest + scaled(around, _SWARM_SPREAD * (gap > world.reach)), 1.0)
        room = elbow_room(state, side, unit, plan.sight, _ROOM * world.radius)
        plan.wish[unit] = scaled(heading, world.speed) + room
    _close_in(state, world, orders, side, plan)


_TOO_CLOSE = 2.0  # how much faster an enemy's field falls inside its peak than outside
_REPULSION = 1.5  # the slope of the field of friends, sheep and edges, where an enemy's is 1
_REPULSION_REACH = 3.0  # in radii


@kernel
def potential_field(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan = _look_and_fire(state, world, orders, side, memory)
    if state.tick % (_PLAN_PERIOD // 2) == 0:
        find_friends(state, side, plan.sight)
        for unit in members(state.alive[side]):
            plan.sheep[unit] = nearest(state, SHEEP, state.x[side, unit], state.y[side, unit])
    for unit in members(state.alive[side]):
        here, enemy = place(state, side, unit), place(state, 1 - side, plan.sight.enemy[unit])
        friend, sheep = place(state, side, plan.sight.friend[unit]), place(state, SHEEP, plan.sheep[unit])
        best, highest = 0j, -np.inf
        for heading in COMPASS:
            offset = scaled(heading * forward(side), world.speed)
            height = _potential(world, here + offset, enemy, friend, sheep)
            if height > highest:
                best, highest = offset, height
        go(orders, unit, best)


@inline
def _potential(world: Record, spot: complex, enemy: complex, friend: complex, sheep: complex) -> float:
    """Fields of one kind combine by their extreme, so only the nearest enemy, friend and sheep count."""
    beyond_peak = length(enemy - spot) - (world.reach - _INSIDE_RANGE)
    edge = min(spot.real, spot.imag, world.width - spot.real, world.height - spot.imag)
    obstacle = min(math.sqrt(min(square(friend - spot), square(sheep - spot))), edge)
    crowding = max(_REPULSION_REACH * world.radius - obstacle, 0.0)
    return float(-max(beyond_peak, -_TOO_CLOSE * beyond_peak) - _REPULSION * crowding)
