"""Which way a unit steps to reach a tile: round rocks and, once blocked, round other units too."""

import math

import numpy as np

from ..bits import has, members
from ..kernel import Record, inline, int64, kernel
from . import tiles
from .local_routes import local_steps
from .state import MAX_SIZE, length
from .tiles import STEP_X, STEP_Y

# By reach and by lines up or down: how many tiles to each side are still within reach.
_HALF_WIDTH = np.array(
    [[math.isqrt(max((reach + 1) ** 2 - 1 - dy**2, 0)) for dy in range(MAX_SIZE)] for reach in range(MAX_SIZE + 1)],
    np.int8,
)


@inline
def open_steps(state: Record, world: Record, scratch: Record, side: int, unit: int, goal: tuple[int, int, int]) -> int:
    """The best steps toward a tile within reach of the goal (x, y, reach). None if the unit is there or is stuck."""
    goal_x, goal_y, reach = goal
    x, y = int64(state.x[side, unit]), int64(state.y[side, unit])
    free = tiles.steps_into(state.free, x, y)
    if not free or length(goal_x - x, goal_y - y) <= reach:
        return 0
    if world.local_routes:
        return local_steps(state, side, unit, free, goal_x - x, goal_y - y)
    direct = free & _steps_round_rocks(world, scratch, x, y, goal_x, goal_y)
    # A unit that took the direct way again in mid-detour would walk back into what blocked it.
    if direct and not has(state.detouring[side], unit):
        return direct
    state.detouring[side] |= 1 << unit
    return _steps_round_units(state, world, scratch, x, y, goal) or direct


@inline
def straightest(steps: int, dx: int, dy: int, rolled: int) -> int:
    """The step that ends nearest to a goal at offset (dx, dy). A roll of the dice breaks ties."""
    shuffle, best = rolled & 15, 1 << 30
    for step in members(steps):
        best = min(best, ((dx - STEP_X[step]) ** 2 + (dy - STEP_Y[step]) ** 2) << 4 | step ^ shuffle)
    return best & 15 ^ shuffle


@inline
def _steps_round_rocks(world: Record, scratch: Record, x: int, y: int, goal_x: int, goal_y: int) -> int:
    if world.rockless:
        dx, dy = goal_x - x, goal_y - y
        closer = max(abs(dx), abs(dy)) - 1
        return _within(dx, closer, 0o111, 0o222, 0o444) & _within(dy, closer, 0o007, 0o070, 0o700)
    if world.drawn or max(world.width, world.height) > len(scratch.charted):
        scratch.reached.fill(0)
        tiles.add(scratch.reached, goal_x, goal_y)
        steps = tiles.flood_to(x, y, scratch.reached, world.ground, goal_y, goal_y, world.height)
    else:
        if not scratch.charted[np.uint8(goal_y), np.uint8(goal_x)]:
            _chart(world, scratch, goal_x, goal_y)
        steps = scratch.ways[np.uint8(goal_y), np.uint8(goal_x), np.uint8(y), np.uint8(x)]
    # Where rocks cut the goal off, walk straight at it.
    return steps or tiles.step_toward(goal_x - x, goal_y - y)


@inline
def _within(offset: int, limit: int, back: int, level: int, forward: int) -> int:
    """Of three sets of steps along one axis, those that leave the goal's offset within the limit."""
    return back * (abs(offset + 1) <= limit) | level * (abs(offset) <= limit) | forward * (abs(offset - 1) <= limit)


@kernel
def chart_all(world: Record, scratch: Record) -> None:
    """Chart at once what the matches on a fixed map would chart goal by goal."""
    if not (world.drawn or world.rockless):
        for goal_y in range(world.height):
            for goal_x in range(world.width):
                _chart(world, scratch, goal_x, goal_y)


@kernel
def _chart(world: Record, scratch: Record, goal_x: int, goal_y: int) -> None:
    """Note for every tile which steps lead closer to the goal."""
    reached, before = scratch.reached, scratch.before
    # A tile that is cut off from the goal must not keep the steps of an earlier map.
    for y in range(world.height):
        for x in range(world.width):
            scratch.ways[goal_y, goal_x, y, x] = 0
    reached.fill(0)
    tiles.add(reached, goal_x, goal_y)
    tiles.copy(reached, before)
    while tiles.spread(reached, world.ground, 0, world.height - 1):
        for y in range(world.height):
            for x in members(reached[y + 1] ^ before[y + 1]):
                scratch.ways[goal_y, goal_x, y, x] = tiles.steps_into(before, x, y)
        tiles.copy(reached, before)
    scratch.charted[goal_y, goal_x] = True


@kernel
def _steps_round_units(
    state: Record, world: Record, scratch: Record, x: int, y: int, goal: tuple[int, int, int]
) -> int:
    goal_x, goal_y, reach = goal
    top, bottom = max(goal_y - reach, 0), min(goal_y + reach, world.height - 1)
    scratch.reached.fill(0)
    for line in range(top, bottom + 1):
        half = _HALF_WIDTH[reach, abs(line - goal_y)]
        within_reach = tiles.span(max(goal_x - half, 0), min(goal_x + half, MAX_SIZE - 1))
        scratch.reached[line + 1] = state.free[line + 1] & within_reach
    return tiles.flood_to(x, y, scratch.reached, state.free, top, bottom, world.height)
