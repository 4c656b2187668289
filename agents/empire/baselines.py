"""Agents that do not look ahead."""

import numpy as np

from ...sim.bits import members
from ...sim.dice import below, roll
from ...sim.empire.rules import play_move
from ...sim.empire.state import MOVES, STATE, copy, move
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes, Params
from .general import assign_targets
from .heuristic import OUTLOOK, adopt, rank_moves
from .influence import GROUPING
from .parameters import HEURISTIC

GREEDY_MEMORY = np.dtype(
    [("outlook", OUTLOOK), ("grouping", GROUPING), ("state", STATE), ("moves", "i8", MOVES)], align=True
)


@kernel
def random(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    for piece in members(state.alive[side]):
        move(orders, piece, below(roll(key, state.turn, piece, 0), MOVES))


@kernel
def greedy(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan: Record = memory.view(GREEDY_MEMORY)[0]
    settings: Record = params.view(HEURISTIC)[0]
    adopt(plan.outlook, side, settings, key, state.turn)
    assign_targets(state, world, plan.outlook, settings, plan.grouping)
    copy(state, plan.state)
    for piece in members(state.alive[side]):
        rank_moves(plan.state, world, plan.outlook, piece, plan.moves)
        move(orders, piece, plan.moves[0])
        play_move(plan.state, world, side, piece, plan.moves[0])
