"""`naive-mcts`: NaiveMCTS (Ontañón, 2013), a tree of joint actions that a bandit for each unit puts together.

The tree holds its own side's decisions, and scripts play the enemy. A node stands for the actions that lead to it and
not for a state, since the dice differ from playout to playout.
"""

import numpy as np
from pydantic import Field

from ...sim.bits import count, extreme, members, nth
from ...sim.dice import below, roll
from ...sim.grid.skirmish.encoding import ATTACK, WAIT
from ...sim.grid.state import MAX_UNITS, unit_type
from ...sim.kernel import Record, inline, kernel, spliced
from ...sim.match import Bytes, Params
from ...sim.records import zero
from .playouts import FOCUS_FIRE, TACTICS, PlayoutParameters, enemy_script, look, outlook, playout_dice
from .stalling import PROGRESS, is_stalled
from .targets import within

_SCRIPTED = WAIT  # in place of this action, a unit does what `tactics` would
_ACTIONS = ATTACK + MAX_UNITS
_MOST_NODES, _MOST_BANDITS, _MOST_DICE, _DEEPEST = 8192, 4096, 64, 10
_ROOT = _NONE = 0
_CHOICE = 2  # what the dice are rolled for


class NaiveMctsParameters(PlayoutParameters):
    """The defaults are tuned: see tuning/naive-mcts.yaml."""

    horizon: int = Field(25, ge=10, le=400)
    """Cycles after which a playout is judged."""
    depth: int = Field(1, ge=1, le=_DEEPEST)
    """Its own decisions that the tree holds."""
    explore: float = Field(0.7, ge=0, le=1)
    """The paper's ε0: the chance that the units' bandits make the joint action, and it is not one already tried."""
    local: float = Field(0.5, ge=0, le=1)
    """The paper's εl: the chance that a unit's bandit takes a random action and not its best."""
    joint: float = Field(0, ge=0, le=1)
    """The paper's εg: the same among the joint actions already tried."""
    gain: float = Field(0.03, ge=0, le=0.3)
    """The margin that a joint action must gain over the script's."""
    doubt: float = Field(4, ge=0, le=20)
    """Playouts without any gain that are added to a joint action's record before the final choice."""
    trust: float = Field(0.3, ge=0, le=1)
    """The share of playouts in which the enemy plays `tactics`. In the others it plays any script that advances."""


_PARAMETERS = NaiveMctsParameters.dtype()
_BANDIT = np.dtype([("actions", "i8"), ("tried", "i8"), ("visits", "i4", _ACTIONS), ("means", "f4", _ACTIONS)])
_NODE = np.dtype(
    [
        ("visits", "i8"),
        ("gains", "f8"),  # over the script's playouts on the same dice
        ("units", "i8"),  # that were ready when it was expanded
        ("bandits", "i8"),  # the first of its own, of which there is one for each of those
        ("child", "i8"),
        ("sibling", "i8"),
        ("actions", "i1", MAX_UNITS),  # that lead to it
    ]
)
MEMORY = np.dtype(
    [
        ("settings", _PARAMETERS),
        *((name, "i8") for name in ("side", "key", "rolls", "node_count", "bandit_count", "known")),
        ("baselines", "f8", _MOST_DICE),  # how the script fares on each of the dice; the first are `known`
        ("path", "i8", _DEEPEST + 1),
        ("progress", PROGRESS),
        ("nodes", _NODE, _MOST_NODES),
        ("bandits", _BANDIT, _MOST_BANDITS),
        ("sim", look.SIMULATION),
    ],
    align=True,
)


@kernel
def decide(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    mind: Record = memory.view(MEMORY)[0]
    sim, root = mind.sim, mind.nodes[_ROOT]
    mind.settings, mind.side, mind.key = params.view(_PARAMETERS)[0], side, key
    mind.node_count, mind.bandit_count, mind.known, sim.decisions = 1, 0, 0, 0
    zero(root)
    look.start(sim, state, world, side, key)
    _expand(mind, root)
    has_stalled = is_stalled(state, mind.progress)
    while sim.decisions < mind.settings.budget and not has_stalled:
        _simulate(mind, state, world, data)
    best, child, highest = _NONE, root.child, mind.settings.gain
    while child != _NONE:
        gain = mind.nodes[child].gains / max(mind.nodes[child].visits + mind.settings.doubt, 1)
        if gain > highest:
            best, highest = child, gain
        child = mind.nodes[child].sibling
    look.start(sim, state, world, side, key)
    _give(sim, side, FOCUS_FIRE if has_stalled else TACTICS, mind.nodes[best])
    look.commit(sim, side, orders)


@spliced
def _simulate(mind: Record, state: Record, world: Record, net: Bytes) -> None:
    """One descent and playout. A joint action's nth playout has the same dice and enemy as every other's nth."""
    sim, side, end = mind.sim, mind.side, state.tick + int(mind.settings.horizon)
    mind.path[1], depth = _select(mind, mind.nodes[_ROOT]), 1
    number = mind.nodes[mind.path[1]].visits % _MOST_DICE
    dice = playout_dice(mind.key, state.tick, number)
    enemy = enemy_script(dice, TACTICS, mind.settings.trust)
    look.start(sim, state, world, side, dice)
    if number == mind.known:  # these dice are new, so this playout is the script's own
        depth = 0
    while depth:
        node = mind.nodes[mind.path[depth]]
        _give(sim, side, TACTICS, node)
        _play_to_next_decision(sim, side, enemy)
        if not node.visits or depth == mind.settings.depth or sim.state.tick >= end or not _expand(mind, node):
            break
        depth += 1
        mind.path[depth] = _select(mind, node)
    look.roll_out(sim, side, TACTICS, enemy, end - sim.state.tick)
    value = outlook(sim, side, net)
    if not depth:
        mind.baselines[number], mind.known = value, number + 1
    for level in range(depth):
        _credit(mind, mind.nodes[mind.path[level]], mind.nodes[mind.path[level + 1]], value - mind.baselines[number])


@kernel
def _give(sim: Record, side: int, script: int, node: Record) -> None:
    """An action that the dice have made impossible is left to the script."""
    look.follow(sim, side, script)
    for unit in members(look.deciding(sim, side)):
        if node.actions[unit] != _SCRIPTED and look.legal_actions(sim, side, unit) >> node.actions[unit] & 1:
            look.give(sim, side, unit, int(node.actions[unit]))


@spliced
def _play_to_next_decision(sim: Record, side: int, enemy: int) -> None:
    while True:
        look.follow(sim, 1 - side, enemy)
        look.advance(sim)
        if look.to_move(sim, side) or look.over(sim):
            return


@kernel
def _expand(mind: Record, node: Record) -> bool:
    """Give the node its bandits if it has none. Returns whether they are those of the units that are ready now."""
    sim, side = mind.sim, mind.side
    ready = look.deciding(sim, side)
    if not node.units and mind.bandit_count + count(ready) <= _MOST_BANDITS:
        node.units, node.bandits = ready, mind.bandit_count
        for unit in members(ready):
            bandit = mind.bandits[mind.bandit_count]
            zero(bandit)
            # A walk to any enemy but the nearest is one of the steps.
            in_range = count(within(sim.state, side, unit, unit_type(sim.state, sim.world, side, unit).range))
            bandit.actions = look.legal_actions(sim, side, unit) & (1 << ATTACK + max(in_range, 1)) - 1
            mind.bandit_count += 1
    return bool(ready and ready == node.units and mind.node_count < _MOST_NODES)


@inline
def _roll(mind: Record) -> int:
    mind.rolls += 1
    return roll(mind.key, mind.rolls, 0, _CHOICE)


@inline
def _happens(mind: Record, chance: float) -> bool:
    return _roll(mind) < chance * 2**32


@kernel
def _select(mind: Record, node: Record) -> int:
    """Naive sampling: a joint action from the units' bandits, or one of those already tried."""
    has_room = mind.node_count < _MOST_NODES
    if node.child != _NONE and not (has_room and _happens(mind, mind.settings.explore)):
        return _among_tried(mind, node)
    drawn = mind.nodes[mind.node_count]
    zero(drawn)
    for place, unit in enumerate(members(node.units)):
        drawn.actions[unit] = _pull(mind, mind.bandits[node.bandits + place])
    child = node.child
    while child != _NONE and not _are_alike(mind.nodes[child], drawn, node.units):
        child = mind.nodes[child].sibling
    if child == _NONE:
        child, drawn.sibling = mind.node_count, node.child
        node.child, mind.node_count = child, child + 1
    return int(child)


@inline
def _are_alike(first: Record, second: Record, units: int) -> bool:
    differ = False
    for unit in members(units):
        differ |= first.actions[unit] != second.actions[unit]
    return not differ


@inline
def _pull(mind: Record, bandit: Record) -> int:
    if _happens(mind, mind.settings.local):
        choices = bandit.actions & ~bandit.tried or bandit.actions
        return nth(choices, below(_roll(mind), count(choices)))
    return extreme(bandit.means, bandit.tried | 1 << _SCRIPTED, 1)


@inline
def _among_tried(mind: Record, node: Record) -> int:
    is_random = _happens(mind, mind.settings.joint)
    best = child = node.child
    highest = -np.inf
    while child != _NONE:
        rival = mind.nodes[child]
        merit = _roll(mind) if is_random else rival.gains / max(rival.visits, 1)
        if merit > highest:
            best, highest = child, merit
        child = rival.sibling
    return int(best)


@inline
def _credit(mind: Record, parent: Record, child: Record, gain: float) -> None:
    child.visits, child.gains = child.visits + 1, child.gains + gain
    for place, unit in enumerate(members(parent.units)):
        bandit, action = mind.bandits[parent.bandits + place], child.actions[unit]
        bandit.tried |= 1 << action
        bandit.visits[action] += 1
        bandit.means[action] += (gain - bandit.means[action]) / bandit.visits[action]
