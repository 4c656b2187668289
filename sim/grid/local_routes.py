"""Routes on open ground: straight at the goal, with local repair round the units in the way.

A unit looks at a window of 7 x 7 tiles, held in one integer with eight bits to a line. So a step is cheap in any crowd,
and nothing that stands out of sight can bend a route.
"""

import numpy as np

from ..bits import has
from ..kernel import Record, inline, int64, kernel
from . import tiles

LOOK = 3  # tiles in each direction
_SIZE = 2 * LOOK + 1
_LINE = (1 << _SIZE) - 1
_CENTRE = 1 << 8 * LOOK + LOOK
_NEIGHBOURS = 0x070707 << 9 * (LOOK - 1)
_FAR = 1000
# By column and by a line of the window: how far off the line's nearest tile is.
_GAP = np.array(
    [
        [min((abs(x - column) for x in range(_SIZE) if line >> x & 1), default=_FAR) for line in range(_LINE + 1)]
        for column in range(_SIZE)
    ],
    np.int16,
)


@inline
def local_steps(state: Record, side: int, unit: int, free: int, dx: int, dy: int) -> int:
    """The best of the `free` steps toward a goal at offset (dx, dy). None if no tile in the window is nearer to it."""
    straight = free & tiles.step_toward(dx, dy)
    if straight and not has(state.detouring[side], unit):
        return straight
    state.detouring[side] |= 1 << unit
    return _repair(state, int64(state.x[side, unit]), int64(state.y[side, unit]), dx, dy)


@kernel
def _repair(state: Record, x: int, y: int, dx: int, dy: int) -> int:
    passable = _CENTRE
    for line in range(max(LOOK - y, 0), min(_SIZE, len(state.free) - 1 + LOOK - y)):
        row = state.free[np.uint8(y - LOOK + line + 1)]
        shifted = row >> np.uint64(x - LOOK) if x >= LOOK else row << np.uint64(LOOK - x)
        passable |= (int64(shifted) & _LINE) << 8 * line
    reachable, before = _CENTRE, 0
    while reachable != before:
        reachable, before = _grown(reachable) & passable, reachable
    way = _nearest(reachable, LOOK + dx, LOOK + dy)
    if way & _CENTRE:
        return 0
    while not way & _NEIGHBOURS:
        way = _grown(way) & reachable
    way >>= 9 * (LOOK - 1)
    return way & 0o7 | way >> 5 & 0o70 | way >> 10 & 0o700


@inline
def _grown(window: int) -> int:
    window |= window << 1 | window >> 1
    return window | window << 8 | window >> 8


@inline
def _nearest(window: int, x: int, y: int) -> int:
    """All of the window's tiles that are nearest to a place in or outside it."""
    column = min(max(x, 0), _SIZE - 1)
    best, least = 0, _FAR * _FAR
    for line in range(_SIZE):
        gap = _GAP[np.uint8(column), np.uint8(window >> 8 * line & _LINE)]
        square = (gap + abs(x - column)) ** 2 + (line - y) ** 2
        both_ways = (1 << column << (gap & 7) | 1 << column >> (gap & 7)) & _LINE
        best = (best if square >= least else 0) | (both_ways << 8 * line if square <= least else 0)
        least = min(least, square)
    return best & window
