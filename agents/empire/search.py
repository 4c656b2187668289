"""Hierarchical heuristic search: minimax for one piece at a time, while all the others move by one-ply search."""

import numpy as np

from ...sim.bits import has, members
from ...sim.empire.rules import lead, over, play_turn
from ...sim.empire.state import MAX_PIECES, MOVES, NONE, ORDERS, STATE, copy, nearest
from ...sim.kernel import Record, inline, kernel, sign
from ...sim.match import Bytes, Params
from .general import assign_targets
from .heuristic import OUTLOOK, adopt, evaluate, rank_moves
from .influence import GROUPING
from .parameters import HEURISTIC, MAX_DEPTH, SEARCH, HeuristicParameters, SearchParameters

WIN = 1 << 40  # beyond any value of the heuristic
_INFINITY = 1 << 50
_HEURISTIC_FIELDS = len(HeuristicParameters.model_fields)
_WHOLE_LINE = SearchParameters.choices("remember").index("line")

# One level of the tree. Values are for the side that moves there.
_LEVEL = np.dtype(
    [
        ("state", STATE),
        ("orders", ORDERS),
        ("piece", "i8"),  # the one whose moves branch
        ("moves", "i8", MOVES),
        ("move_count", "i8"),
        ("tried", "i8"),
        ("alpha", "i8"),
        ("beta", "i8"),
        ("best", "i8"),
        ("line", "i1", MAX_DEPTH + 1),  # the best moves from here down, by ply; NONE where there is no choice
    ],
    align=True,
)

PLAN = np.dtype(
    [
        ("outlooks", OUTLOOK, 2),
        ("grouping", GROUPING),
        ("levels", _LEVEL, MAX_DEPTH + 1),
        ("lines", "i1", (MAX_PIECES, MAX_DEPTH)),  # what each piece has settled on, by ply; NONE where it is free
        ("values", "i8", MAX_PIECES),  # the result of each piece's search
        ("states", "i8"),  # positions reached in this turn's trees
        ("probes", "i8"),  # moves valued by one-ply search
    ],
    align=True,
)


@kernel
def hierarchical(
    state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
) -> None:
    plan: Record = memory.view(PLAN)[0]
    plan_turn(state, world, key, params, plan, True)
    for piece in members(state.alive[side]):
        orders.move[piece] = plan.lines[piece, 0]


@kernel
def plan_turn(state: Record, world: Record, key: int, params: Params, plan: Record, prune: bool) -> None:
    """Settle on a line for each piece of the side to move. Without `prune` the search is plain minimax."""
    settings: Record = params.view(SEARCH)[0]
    heuristic: Record = params[:_HEURISTIC_FIELDS].view(HEURISTIC)[0]
    depth = int(settings.depth)
    for side in range(2):
        adopt(plan.outlooks[side], side, heuristic, key, state.turn)
        assign_targets(state, world, plan.outlooks[side], heuristic, plan.grouping)
    plan.lines.fill(NONE)
    plan.states = plan.probes = 0
    root = plan.levels[0]
    copy(state, root.state)
    for focus in members(state.alive[state.turn & 1]):
        _search(world, plan, focus, depth, prune)
        plan.values[focus] = root.best
        for ply in range(depth if settings.remember == _WHOLE_LINE else 1):
            plan.lines[focus, ply] = root.line[ply]


@kernel
def _search(world: Record, plan: Record, focus: int, depth: int, prune: bool) -> None:
    """Alpha-beta, with `plan.levels` in place of recursion. Of equal moves it keeps the one tried first."""
    outlook = plan.outlooks[plan.levels[0].state.turn & 1]
    ply = 0
    _open(world, plan, ply, focus, -_INFINITY, _INFINITY)
    while True:
        level, child = plan.levels[ply], plan.levels[ply + 1]
        if level.tried < level.move_count and not (prune and level.alpha >= level.beta):
            level.orders.move[level.piece] = level.moves[level.tried]
            level.tried += 1
            copy(level.state, child.state)
            play_turn(child.state, world, level.orders)
            plan.states += 1
            if ply + 1 < depth and not over(child.state, world):
                ply += 1
                _open(world, plan, ply, focus, -level.beta, -level.alpha)
            else:
                value = _leaf_value(child.state, world, outlook)
                child.line.fill(NONE)
                _back_up(level, ply, -value if ply & 1 else value, child)
        elif ply > 0:
            ply -= 1
            _back_up(plan.levels[ply], ply, -level.best, level)
        else:
            return


@kernel
def _open(world: Record, plan: Record, ply: int, focus: int, alpha: int, beta: int) -> None:
    """Pick the piece that branches: the focus, or the enemy nearest to it. Give each of the others its one move."""
    level = plan.levels[ply]
    state = level.state
    side = state.turn & 1
    outlook, enemy_turn = plan.outlooks[side], ply & 1
    level.alpha, level.beta, level.best, level.tried = alpha, beta, -_INFINITY, 0
    level.piece = nearest(state, side, state.alive[side], state.square[1 - side, focus]) if enemy_turn else focus
    for piece in members(state.alive[side] & ~(1 << level.piece)):
        level.orders.move[piece] = NONE if enemy_turn else plan.lines[piece, ply]
        if level.orders.move[piece] == NONE:
            plan.probes += rank_moves(state, world, outlook, piece, level.moves)
            level.orders.move[piece] = level.moves[0]
    if has(state.alive[side], level.piece):
        level.move_count = rank_moves(state, world, outlook, level.piece, level.moves)
        plan.probes += level.move_count
    else:
        level.move_count, level.moves[0] = 1, NONE


@inline
def _leaf_value(state: Record, world: Record, outlook: Record) -> int:
    value = evaluate(state, world, outlook)
    if over(state, world):
        value += WIN * sign(lead(state, outlook.side))
    return value


@inline
def _back_up(level: Record, ply: int, value: int, child: Record) -> None:
    if value > level.best:
        level.best, level.alpha = value, max(level.alpha, value)
        for later in range(MAX_DEPTH):
            level.line[later] = child.line[later]
        level.line[ply] = level.orders.move[level.piece]
