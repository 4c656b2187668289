"""Positions to learn from: drawn from a match as a search would stray from it, and labelled by rollouts."""

import numpy as np
from numpy.typing import NDArray

from ...sim.bits import count, members, nth
from ...sim.dice import below, roll
from ...sim.grid.cycle import advance
from ...sim.grid.skirmish.rules import over
from ...sim.kernel import Record, inline, kernel
from .actions import STAND, blows_and_steps, give
from .relational_net import Floats
from .rollouts import ATTACK_NEAREST, follow_script, prepare, roll_out, set_up

_MOMENT, _SIDE, _STRAYS, _ACTION, _ROLLOUT = range(20, 25)  # what the dice are rolled for


@kernel
def draw_positions(
    arena: Record, world: Record, recording: Record, key: int, children: Record, kept: NDArray[np.bool_]
) -> None:
    """Fill children[moment, variant] from moments spread evenly over a match. A finished fight is not kept."""
    prepare(arena, world)
    moments, variants = children.shape
    for moment in range(moments):
        frame = (moment * len(recording) + below(roll(key, moment, 0, _MOMENT), len(recording))) // moments
        for variant in range(variants):
            _stray(arena, recording[frame], roll(key, moment, 1, _MOMENT), variant)
            children[moment, variant], kept[moment, variant] = arena.state, not over(arena.state, world)


@inline
def _stray(arena: Record, state: Record, key: int, variant: int) -> None:
    """One side acts and the other stands, as in a tree. After the first variant, about half of it acts at random."""
    side = roll(key, 0, 0, _SIDE) & 1
    side = side if state.ready[side] else 1 - side
    set_up(arena, state, ATTACK_NEAREST, ATTACK_NEAREST)
    follow_script(arena, side, key)
    for unit in members(state.ready[side] if variant else 0):
        if count(state.ready[side]) == 1 or roll(key, variant, unit, _STRAYS) & 1:
            actions = blows_and_steps(state, arena.world, side, unit) | 1 << STAND
            action = nth(actions, below(roll(key, variant, unit, _ACTION), count(actions)))
            give(state, arena.orders[side], side, unit, action)
    advance(arena.state, arena.world, arena.orders, arena.scratch, key)


def rollout_seeds(keys: NDArray[np.int64], rollout: int) -> NDArray[np.int64]:
    """By match, the same dice as in `label_one`."""
    return np.array([roll(key, 0, rollout, _ROLLOUT) for key in keys.tolist()], np.int64)


@inline
def label_one(arena: Record, state: Record, key: int, scripts: NDArray[np.int64], rollout: int) -> float:
    """Positions of one match share their dice, so that the differences between them are measured well."""
    return roll_out(arena, state, scripts[rollout, 0], scripts[rollout, 1], roll(key, 0, rollout, _ROLLOUT))


@kernel
def label_all(
    arena: Record,
    worlds: Record,
    keys: NDArray[np.int64],
    match_of: NDArray[np.int64],
    states: Record,
    scripts: NDArray[np.int64],
    margins: Floats,
) -> None:
    """Fill margins[position, rollout] from worlds[match], keys[match] and scripts[rollout, side]."""
    for position in range(len(states)):
        match = match_of[position]
        prepare(arena, worlds[match])
        for rollout in range(len(scripts)):
            margins[position, rollout] = label_one(arena, states[position], keys[match], scripts, rollout)
