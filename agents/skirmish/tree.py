"""Timestamped game trees over joint actions, with an enemy that stands still (the thesis's algorithms 1 and 2).

Numba's cache cannot hold recursion, so both algorithms keep their stacks in the agent's memory.
"""

import numpy as np

from ...sim.bits import count, members, nth
from ...sim.dice import below, roll
from ...sim.grid.cycle import advance, clear
from ...sim.grid.skirmish.rules import over
from ...sim.grid.state import MAX_UNITS, NEVER, ORDERS, STATE, attack, scratch_dtype
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes, Params
from ...sim.records import overwrite
from . import influence, threat
from .actions import STAND, blows_and_steps, destination, give, near_the_enemy, step_to
from .pruning import NEEDS_THREATS, pruned
from .raters import WORKSPACE, rate
from .stalling import PROGRESS, is_stalled
from .targets import NOBODY, nearest
from .tree_parameters import AVERAGE, CHILDREN, MAX_RULES, TreeParameters

MAX_DEPTH = 32
_NEAR = 5  # steps out of range, beyond which a unit without rules just walks up
_PARAMETERS = TreeParameters.dtype()
_CENTRE, _TIE, _CUT = 10, 11, 12  # what the dice are rolled for

# A node on the path from the root. Its ready units are listed by rank: those with the fewest actions first.
NODE = np.dtype(
    [
        ("state", STATE),
        ("target", "i1", MAX_UNITS),  # by unit: the enemy that it struck last
        ("budget", "i8"),  # the most leaves below each child
        ("children", "i8"),
        ("total", "f8"),
        ("lowest", "f8"),
        ("ranked", "i8"),
        ("unit", "i1", MAX_UNITS),
        ("action", "i1", MAX_UNITS),  # in the child at hand
        ("actions", "i8", MAX_UNITS),
        ("untried", "i8", MAX_UNITS),
    ],
    align=True,
)
SEARCH = np.dtype(
    [
        ("snapshot", threat.SNAPSHOT),
        ("begun", "?"),
        ("rated", "i8"),  # nodes, in this match
        ("side", "i8"),
        ("key", "i8"),
        ("k", "i8"),
        ("rule_count", "i8"),
        ("rules", "i1", MAX_RULES),
        ("rule_set", "i8"),
        ("detouring", "i8"),  # the engine keeps this only for units whose routes it finds itself
        ("best", "i1", MAX_UNITS),
        ("progress", PROGRESS),
        ("influence", influence.INFLUENCE),
        ("orders", ORDERS, 2),
        ("scratch", scratch_dtype(1)),
        ("workspace", WORKSPACE),
        ("path", NODE, MAX_DEPTH + 1),
    ],
    align=True,
)


@kernel
def decide(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    search: Record = memory.view(SEARCH)[0]
    settings: Record = params.view(_PARAMETERS)[0]
    root, snapshot = search.path[0], search.snapshot
    if not search.begun:
        _begin(world, search, settings, data)
    search.side, search.key = side, key
    threat.centre(state, snapshot, side, roll(key, state.tick, 0, _CENTRE))
    threat.find_inside(state, snapshot)
    searched = state.ready[side] & snapshot.inside[side] if snapshot.inside[1 - side] else 0
    for unit in members(state.ready[side] & ~searched):
        attack(orders, unit, nearest(state, side, unit, state.alive[1 - side], roll(key, state.tick, unit, 0)))
    if not searched:
        return
    if not search.rule_count:
        _choose_unit_by_unit(state, world, orders, search, data[MAX_RULES:])
        return
    root.state, horizon = state, min(state.tick + int(settings.lookahead), world.time_limit - 1)
    root.state.detouring[side] = search.detouring
    if _expand(root, world, search, int(settings.nodes)) > 1:
        _search(world, search, int(settings.backup), horizon, data[MAX_RULES:])
    else:
        _next_child(root, side)
        _keep_as_best(root, search)
    search.detouring = root.state.detouring[side]
    for rank in range(root.ranked):
        unit, action = root.unit[rank], search.best[rank]
        give(state, orders, side, unit, action)
        if action < MAX_UNITS:
            root.target[unit] = action
            search.detouring &= ~(1 << unit)


@kernel
def _begin(world: Record, search: Record, settings: Record, data: Bytes) -> None:
    search.begun, search.k = True, int(settings.k)
    search.path[0].target.fill(NOBODY)
    threat.tabulate(world, search.snapshot)
    influence.set_decay(search.influence, settings.decay)
    for index in range(MAX_RULES):
        if data[index]:
            search.rules[index], search.rule_count = data[index] - 1, index + 1
            search.rule_set |= 1 << search.rules[index]


@kernel
def _choose_unit_by_unit(state: Record, world: Record, orders: Record, search: Record, rater: Bytes) -> None:
    """Without rules the joint actions are too many. Each unit in turn takes its best, given those of the others."""
    side, key, plan, child = search.side, search.key, search.best, search.path[1].state
    for unit in members(state.ready[side]):
        plan[unit] = nearest(state, side, unit, state.alive[1 - side], roll(key, state.tick, unit, 0))
    best, has_choice = -np.inf, not is_stalled(state, search.progress)
    for unit in members(near_the_enemy(state, world, side, _NEAR) if has_choice else 0):
        choice = plan[unit]
        others = (blows_and_steps(state, world, side, unit) | 1 << STAND) & ~(1 << choice)
        for turn in range(-1 if best == -np.inf else 0, count(others)):
            plan[unit] = choice if turn < 0 else nth(others, turn)
            overwrite(child, state)
            for friend in members(state.ready[side]):
                give(state, search.orders[side], side, friend, plan[friend])
            advance(child, world, search.orders, search.scratch, key)
            value = rate(child, world, search.snapshot, search.workspace, side, rater)
            search.rated += 1
            if value > best:
                best, choice = value, plan[unit]
        plan[unit] = choice
    for unit in members(state.ready[side]):
        give(state, orders, side, unit, plan[unit])


@kernel
def _search(world: Record, search: Record, backup: int, horizon: int, rater: Bytes) -> None:
    """Algorithm 1, depth first. Leaves the actions that lead to the root's best child in `search.best`."""
    side, depth, best, best_lot = search.side, 0, -np.inf, 0
    while True:
        node = search.path[depth]
        if _next_child(node, side):
            child = search.path[depth + 1]
            _make_child(node, child, world, search)
            if backup != CHILDREN and depth + 1 < MAX_DEPTH and _to_next_turn(child.state, world, search, horizon):
                _inherit_targets(node, child)
                _expand(child, world, search, node.budget)
                depth += 1
                continue
            value = rate(child.state, world, search.snapshot, search.workspace, side, rater)
            search.rated += 1
        elif depth == 0:
            return
        else:
            value = node.total / node.children if backup == AVERAGE else node.lowest
            depth -= 1
            node = search.path[depth]
        node.total, node.lowest = node.total + value, min(node.lowest, value)
        if depth == 0 and value >= best:
            lot = roll(search.key, node.state.tick, node.children, _TIE)
            if value > best or lot > best_lot:
                best, best_lot = value, lot
                _keep_as_best(node, search)


@kernel
def _expand(node: Record, world: Record, search: Record, budget: int) -> int:
    """Give the ready units their pruned actions, with at most `budget` ways to combine them. Returns how many."""
    state, side = node.state, search.side
    if search.rule_set & NEEDS_THREATS:
        threat.measure(state, world, search.snapshot)
        influence.spread(state, search.snapshot, search.influence)
    node.ranked = node.children = 0
    node.total, node.lowest = 0, np.inf
    ways = 1.0
    for unit in members(state.ready[side] & search.snapshot.inside[side]):
        actions, rank = pruned(node, world, search, unit), node.ranked
        while rank and count(node.actions[rank - 1]) > count(actions):
            node.unit[rank], node.actions[rank] = node.unit[rank - 1], node.actions[rank - 1]
            rank -= 1
        node.unit[rank], node.actions[rank] = unit, actions
        node.ranked += 1
        ways *= count(actions)
    while ways > budget:
        ways = _cut(node, search)
    node.budget = budget // int(ways)
    return int(ways)


@inline
def _cut(node: Record, search: Record) -> float:
    """Drop an action, by lot, of the first unit among those with the most. Returns the ways that are left."""
    most, ways = count(node.actions[node.ranked - 1]), 1.0
    for rank in range(node.ranked):
        if count(node.actions[rank]) == most:
            lot = below(roll(search.key, node.state.tick, node.unit[rank] * 64 + most, _CUT), most)
            node.actions[rank] &= ~(1 << nth(node.actions[rank], lot))
            most = 0
        ways *= count(node.actions[rank])
    return ways


@inline
def _next_child(node: Record, side: int) -> bool:
    """Algorithm 2: go on to the next joint action in which no two units step onto one tile."""
    rank = node.ranked - 1
    if not node.children:
        rank, node.untried[0] = 0, node.actions[0]
    while rank >= 0:
        if not node.untried[rank]:
            rank -= 1
            continue
        node.action[rank] = nth(node.untried[rank], 0)
        node.untried[rank] &= node.untried[rank] - 1
        rank += 1
        if rank == node.ranked:
            node.children += 1
            return True
        node.untried[rank] = _without_conflicts(node, side, rank) or 1 << STAND
    return False


@inline
def _without_conflicts(node: Record, side: int, rank: int) -> int:
    state, unit, actions = node.state, node.unit[rank], node.actions[rank]
    for earlier in range(rank if actions >> MAX_UNITS else 0):
        if node.action[earlier] >= MAX_UNITS:
            x, y = destination(state, side, node.unit[earlier], node.action[earlier])
            if abs(x - state.x[side, unit]) <= 1 and abs(y - state.y[side, unit]) <= 1:
                actions &= ~(1 << step_to(state, side, unit, x, y))
    return int(actions)


@inline
def _make_child(node: Record, child: Record, world: Record, search: Record) -> None:
    """Its timestamp is the next cycle in which a unit of either side is ready. Damage comes from the agent's dice."""
    child.state = node.state
    clear(search.orders)
    for rank in range(node.ranked):
        give(node.state, search.orders[search.side], search.side, node.unit[rank], node.action[rank])
    advance(child.state, world, search.orders, search.scratch, search.key)


@kernel
def _to_next_turn(state: Record, world: Record, search: Record, horizon: int) -> bool:
    """Skip the nodes in which only the enemy is ready. False, with nothing changed, if the node is a leaf."""
    side, turn = search.side, NEVER
    threat.find_inside(state, search.snapshot)
    for unit in members(search.snapshot.inside[side]):
        turn = min(turn, state.ready_at[side, unit])
    if turn > horizon or not search.snapshot.inside[1 - side] or over(state, world):
        return False
    state.tick = turn
    for either in range(2):
        state.ready[either] = 0
        for unit in members(state.alive[either]):
            state.ready_at[either, unit] = max(state.ready_at[either, unit], turn)
            state.ready[either] |= (state.ready_at[either, unit] == turn) << unit
    return True


@inline
def _inherit_targets(node: Record, child: Record) -> None:
    for unit in range(MAX_UNITS):
        child.target[unit] = node.target[unit]
    for rank in range(node.ranked):
        if node.action[rank] < MAX_UNITS:
            child.target[node.unit[rank]] = node.action[rank]


@inline
def _keep_as_best(root: Record, search: Record) -> None:
    for rank in range(root.ranked):
        search.best[rank] = root.action[rank]
