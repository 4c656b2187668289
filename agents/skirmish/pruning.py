"""The thesis's thirteen pruning rules (section 5.4.2). Each names the actions that a unit may keep."""

import numpy as np

from ...sim.bits import has, members
from ...sim.dice import roll
from ...sim.grid.routes import open_steps, straightest
from ...sim.grid.state import MAX_UNITS, distance, unit_type
from ...sim.kernel import Record, inline, int64, kernel
from . import influence
from .actions import BLOWS, STAND, blows_and_steps
from .targets import NOBODY

RULES = (
    "no-enemy-in-cell",
    "keep-attacking-same",
    "flee",
    "ranged-lowest-hp",
    "ranged-lowest-threat",
    "ranged-support",
    "ranged-nearest",
    "ranged-any-k",
    "melee-lowest-hp",
    "melee-lowest-threat",
    "remove-stand-ground",
    "k-lowest-hp",
    "k-nearest",
)
(
    NO_ENEMY_IN_CELL,
    KEEP_ATTACKING_SAME,
    FLEE,
    RANGED_LOWEST_HP,
    RANGED_LOWEST_THREAT,
    RANGED_SUPPORT,
    RANGED_NEAREST,
    RANGED_ANY_K,
    MELEE_LOWEST_HP,
    MELEE_LOWEST_THREAT,
    REMOVE_STAND_GROUND,
    K_LOWEST_HP,
    K_NEAREST,
) = range(len(RULES))
SEQUENCES = {
    "focus-fire": ("ranged-lowest-hp", "no-enemy-in-cell", "k-lowest-hp", "remove-stand-ground"),
    "attack-k-nearest": ("keep-attacking-same", "k-nearest", "remove-stand-ground"),
    "ranged-assist": (
        "ranged-support",
        "keep-attacking-same",
        "no-enemy-in-cell",
        "k-lowest-hp",
        "remove-stand-ground",
    ),
}
NEEDS_THREATS = 1 << NO_ENEMY_IN_CELL | 1 << FLEE | 1 << RANGED_LOWEST_THREAT | 1 << MELEE_LOWEST_THREAT

_HP, _THREAT, _DISTANCE, _CHANCE = range(4)
_LOT, _STEP = 8, 9  # what the dice are rolled for
# By step: that step and its two neighbours on the compass.
_FAN = np.array([0o013, 0o007, 0o046, 0o111, 0, 0o444, 0o310, 0o700, 0o640], np.int64)


@kernel
def pruned(node: Record, world: Record, search: Record, unit: int) -> int:
    """A unit's actions after the search's sequence of rules. A rule that would leave none is undone."""
    actions = blows_and_steps(node.state, world, search.side, unit) | 1 << STAND
    in_range = actions & BLOWS & search.snapshot.inside[1 - search.side]
    actions = actions & ~BLOWS | in_range
    for index in range(search.rule_count):
        if actions & actions - 1:
            actions = actions & _allowed(search.rules[index], node, world, search, unit, in_range, actions) or actions
    return int(actions)


@inline
def _allowed(rule: int, node: Record, world: Record, search: Record, unit: int, in_range: int, left: int) -> int:
    """None if the rule's precondition fails. Rules that pick among enemies in range pick among the blows `left`."""
    state, side = node.state, search.side
    if rule == REMOVE_STAND_GROUND:
        return ~(1 << STAND)
    if rule in (NO_ENEMY_IN_CELL, FLEE):
        return _by_influence(rule, state, world, search, unit)
    enemies, by, most = search.snapshot.inside[1 - side], _HP, search.k
    if rule == KEEP_ATTACKING_SAME:
        enemies = 0 if node.target[unit] == NOBODY else enemies & 1 << node.target[unit]
    elif rule == K_NEAREST:
        by = _DISTANCE
    elif rule == K_LOWEST_HP:
        enemies = left & in_range or enemies
    else:
        is_ranged = unit_type(state, world, side, unit).range > 1
        enemies = left & in_range if is_ranged != (rule in (MELEE_LOWEST_HP, MELEE_LOWEST_THREAT)) else 0
        most = search.k if rule == RANGED_ANY_K else 1
        if rule in (RANGED_LOWEST_THREAT, MELEE_LOWEST_THREAT):
            by = _THREAT
        elif rule == RANGED_NEAREST:
            by = _DISTANCE
        elif rule in (RANGED_SUPPORT, RANGED_ANY_K):
            by = _CHANCE
            enemies = _beside_friends(state, side, unit, enemies) if rule == RANGED_SUPPORT else enemies
    enemies = _lowest(state, search, unit, enemies, by, most)
    allowed, reach = enemies & in_range, int64(unit_type(state, world, side, unit).range)
    for enemy in members(enemies & ~in_range):
        goal = int64(state.x[1 - side, enemy]), int64(state.y[1 - side, enemy]), reach
        allowed |= 1 << MAX_UNITS + _step_towards(state, world, search, unit, goal)
    return allowed


@inline
def _lowest(state: Record, search: Record, unit: int, enemies: int, by: int, most: int) -> int:
    """Up to `most` of the enemies. The dice break ties."""
    if not enemies & enemies - 1:
        return enemies
    side, picked = search.side, 0
    for _ in range(most):
        choice, lowest = 0, np.inf
        for enemy in members(enemies & ~picked):
            lot = roll(search.key, state.tick, unit * MAX_UNITS + enemy, _LOT) / 2**32
            if by == _HP:
                rank = state.hp[1 - side, enemy] + lot
            elif by == _DISTANCE:
                rank = distance(state, side, unit, enemy) + lot
            else:
                rank = search.snapshot.threat[1 - side, enemy] * (1 + lot / 2**30) if by == _THREAT else lot
            if rank < lowest:
                choice, lowest = 1 << enemy, rank
        picked |= choice
    return picked


@inline
def _beside_friends(state: Record, side: int, unit: int, enemies: int) -> int:
    engaged = 0
    for enemy in members(enemies):
        for friend in members(state.alive[side] & ~(1 << unit)):
            engaged |= (distance(state, side, friend, enemy) <= 1) << enemy
    return engaged


@kernel
def _step_towards(state: Record, world: Record, search: Record, unit: int, goal: tuple[int, int, int]) -> int:
    """The engine's own route, which leads round a friend in the way. The centre step if there is none."""
    side = search.side
    steps = open_steps(state, world, search.scratch, side, unit, goal)
    dx, dy = goal[0] - state.x[side, unit], goal[1] - state.y[side, unit]
    return straightest(steps, dx, dy, roll(search.key, state.tick, unit, _STEP)) if steps else STAND - MAX_UNITS


@inline
def _by_influence(rule: int, state: Record, world: Record, search: Record, unit: int) -> int:
    side, cells, rolled = search.side, search.influence, roll(search.key, state.tick, unit, _LOT)
    here = influence.cell_of(state, search.snapshot, side, unit)
    if rule == FLEE:
        if cells.value[1 - side, here] < influence.FLEE_RATIO * cells.value[side, here]:
            return 0
        cell = influence.safest_neighbour(cells, world, search.snapshot, 1 - side, here, rolled)
    elif has(cells.occupied[1 - side], here):
        return 0
    else:
        cell = influence.strongest(cells, 1 - side, rolled)
    (x, y), enemies = influence.middle(world, search.snapshot, cell), 0
    for enemy in members(search.snapshot.inside[1 - side] if rule != FLEE else 0):
        enemies |= (influence.cell_of(state, search.snapshot, 1 - side, enemy) == cell) << enemy
    for enemy in members(_lowest(state, search, unit, enemies, _DISTANCE, 1)):
        x, y = int64(state.x[1 - side, enemy]), int64(state.y[1 - side, enemy])
    step = _step_towards(state, world, search, unit, (x, y, 1))
    # Given three steps, a unit on its way round a friend would turn back into the queue.
    return int(1 << step if rule == FLEE or has(state.detouring[side], unit) else _FAN[step]) << MAX_UNITS
