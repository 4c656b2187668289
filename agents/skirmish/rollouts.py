"""Playing a position on with scripts, in working space of one's own and with dice of one's own."""

import numpy as np

from ...sim.grid.cycle import advance, clear
from ...sim.grid.skirmish.rules import over
from ...sim.grid.state import NEVER, ORDERS, STATE, WORLD, scratch_dtype, situation_value
from ...sim.kernel import Record, inline, kernel
from ...sim.match import Bytes
from . import scripts, tactics

SCRIPTS = ("attack-nearest", "attack-move", "focus-fire", "tactics", "stand-ground", "kite")
ATTACK_NEAREST, ATTACK_MOVE, FOCUS_FIRE, TACTICS, STAND_GROUND, KITE = range(len(SCRIPTS))
_USUAL_PERIOD, _USUAL_TACTICS = (
    scripts.AttackMoveParameters().period,
    tactics.TacticsParameters.model_construct().pack(),
)
_MOVE_BYTES, _FOCUS_BYTES = scripts.ATTACK_MOVE_MEMORY.itemsize, scripts.FOCUS_FIRE_MEMORY.itemsize
_TACTICS_BYTES = tactics.TACTICS.itemsize


def arena_dtype(chart_size: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("state", STATE),
            ("world", WORLD),
            ("orders", ORDERS, 2),
            ("scripts", "i8", 2),
            ("params", "f8", 1),
            ("memory", "u1", (2, max(_MOVE_BYTES, _FOCUS_BYTES, _TACTICS_BYTES))),
            ("tactics", "f8", len(_USUAL_TACTICS)),  # that script's parameters
            ("scratch", scratch_dtype(chart_size)),
        ],
        align=True,
    )


CHARTED = 24  # tiles: the routes of every built-in map fit in under a megabyte
ARENA = arena_dtype(CHARTED)


@kernel
def prepare(arena: Record, world: Record) -> None:
    take_world(arena, world)
    arena.params[0] = _USUAL_PERIOD
    for index in range(len(_USUAL_TACTICS)):
        arena.tactics[index] = _USUAL_TACTICS[index]


@inline
def take_world(arena: Record, world: Record) -> None:
    """Take a match's world, in which even a drawn map is a fixed one."""
    is_new = False
    for row in range(len(world.ground)):
        is_new |= arena.world.ground[row] != world.ground[row]
    if is_new:
        arena.scratch.charted.fill(0)
    arena.world = world
    arena.world.drawn = False


@inline
def set_up(arena: Record, state: Record, script0: int, script1: int) -> None:
    arena.state = state
    arena.scripts[0], arena.scripts[1] = script0, script1
    arena.memory.fill(0)
    clear(arena.orders)


@kernel
def follow_script(arena: Record, side: int, key: int) -> None:
    state, world, orders, params = arena.state, arena.world, arena.orders[side], arena.params[:]
    memory: Bytes = arena.memory[side]
    if not state.ready[side]:
        return
    if arena.scripts[side] == ATTACK_NEAREST:
        scripts.attack_nearest(state, world, orders, side, key + side, params, memory, memory)
    elif arena.scripts[side] == ATTACK_MOVE:
        scripts.attack_move(state, world, orders, side, key + side, params, memory, memory[:_MOVE_BYTES])
    elif arena.scripts[side] == TACTICS:
        tactics.decide(state, world, orders, side, key + side, arena.tactics[:], memory, memory[:_TACTICS_BYTES])
    elif arena.scripts[side] == KITE:
        scripts.kite(state, world, orders, side, key + side, params, memory, memory[:_FOCUS_BYTES])
    elif arena.scripts[side] == STAND_GROUND:
        scripts.stand_ground(state, world, orders, side, key + side, params, memory, memory)
    else:
        scripts.focus_fire(state, world, orders, side, key + side, params, memory, memory[:_FOCUS_BYTES])


@kernel
def play_on(arena: Record, key: int, until: int) -> int:
    """To the end of the match or the cycle `until`. Returns the number of decisions."""
    decisions = 0
    while arena.state.tick < until and not over(arena.state, arena.world):
        for side in range(2):
            follow_script(arena, side, key)
        advance(arena.state, arena.world, arena.orders, arena.scratch, key)
        decisions += 1
    return decisions


@inline
def roll_out(arena: Record, state: Record, script0: int, script1: int, key: int) -> float:
    """Side 0's margin at the end."""
    set_up(arena, state, script0, script1)
    play_on(arena, key, NEVER)
    return situation_value(arena.state)
