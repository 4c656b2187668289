"""Sets of tiles as rows of bits, and floods over them.

A set of steps is nine bits, one for each tile of the 3 x 3 square around a unit in reading order.
"""

import numpy as np
from numpy.typing import NDArray

from ..bits import members, nth
from ..kernel import inline, int64, kernel, sign
from .state import MAX_SIZE

type Rows = NDArray[np.uint64]

STEP_X = np.array([-1, 0, 1] * 3, np.int64)
STEP_Y = np.repeat(np.array([-1, 0, 1], np.int64), 3)
_ONE = np.uint64(1)


@inline
def holds(rows: Rows, x: int, y: int) -> bool:
    return bool(rows[np.uint8(y + 1)] >> np.uint64(x) & _ONE)


@inline
def add(rows: Rows, x: int, y: int) -> None:
    rows[np.uint8(y + 1)] |= _ONE << np.uint64(x)


@inline
def remove(rows: Rows, x: int, y: int) -> None:
    rows[np.uint8(y + 1)] &= ~(_ONE << np.uint64(x))


@inline
def copy(rows: Rows, into: Rows) -> None:
    for row in range(len(rows)):
        into[row] = rows[row]


@inline
def span(left: int, right: int) -> np.uint64:
    """A row with the tiles from `left` to `right`, both from 0 to 63."""
    return (~np.uint64(0) << np.uint64(left)) & (~np.uint64(0) >> np.uint64(63 - right))


@inline
def step_toward(dx: int, dy: int) -> int:
    """The set of the one step that goes straight at an offset."""
    return 1 << 3 * sign(dy) + sign(dx) + 4


@inline
def steps_into(rows: Rows, x: int, y: int) -> int:
    """The steps from (x, y) that land in the set."""
    steps = 0
    for line in range(3):
        row = rows[np.uint8(y + line)]
        three = row >> np.uint64(x - 1) if x > 0 else row << _ONE
        steps |= (int64(three) & 7) << 3 * line
    return steps


@inline
def spread(reached: Rows, passable: Rows, top: int, bottom: int) -> bool:
    """Grow the set by one step, within the map's lines from `top` to `bottom`. False once it grows no more."""
    return _spread(reached, passable, top, bottom)[0]


@inline
def _spread(reached: Rows, passable: Rows, top: int, bottom: int) -> tuple[bool, np.uint64]:
    """Also the lines that grew, as bits, which cost nothing where they are not used."""
    grown = front = np.uint64(0)
    above, here = reached[np.uint8(top)], reached[np.uint8(top + 1)]
    for line in range(top, bottom + 1):
        below = reached[np.uint8(line + 2)]
        near = above | here | below
        new = (near | near << _ONE | near >> _ONE) & passable[np.uint8(line + 1)] & ~here
        reached[np.uint8(line + 1)] = here | new
        grown |= new
        front |= np.uint64(new != 0) << np.uint64(line)
        above, here = here, below
    return bool(grown), front


@kernel
def flood_to(x: int, y: int, reached: Rows, passable: Rows, top: int, bottom: int, height: int) -> int:
    """The first steps of the shortest ways from (x, y) into `reached`, which lies from line `top` to `bottom`."""
    for _ in range(MAX_SIZE):
        top, bottom = max(top - 1, 0), min(bottom + 1, height - 1)
        if steps_into(reached, x, y) or not spread(reached, passable, top, bottom):
            return steps_into(reached, x, y)
    return _wind_to(x, y, reached, passable, span(top, bottom))


@kernel
def _wind_to(x: int, y: int, reached: Rows, passable: Rows, front: np.uint64) -> int:
    """Go on with a flood that winds between walls, in only those runs of lines where it still grows."""
    while front and not steps_into(reached, x, y):
        lines, front = front | front << _ONE | front >> _ONE, np.uint64(0)
        for top in members(int64(lines & ~(lines << _ONE))):
            bottom = top + nth(int64(~(lines >> np.uint64(top) >> _ONE)), 0)
            front |= _spread(reached, passable, top, bottom)[1]
    return steps_into(reached, x, y)
