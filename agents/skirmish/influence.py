"""The influence map: each side's threat values by cell of the snapshot, flowing out to the other cells (5.6, 5.7)."""

import numpy as np

from ...sim.bits import members
from ...sim.kernel import Record, inline, kernel
from .threat import SIZE, place

CELL = 5  # tiles
FLEE_RATIO = 2
_ACROSS = SIZE // CELL
CELLS = _ACROSS**2
_ROW, _COLUMN = np.divmod(np.arange(CELLS), _ACROSS)
_APART = np.maximum(abs(_ROW[:, None] - _ROW), abs(_COLUMN[:, None] - _COLUMN))

INFLUENCE = np.dtype([("occupied", "i8", 2), ("value", "f4", (2, CELLS)), ("flow", "f4", (CELLS, CELLS))], align=True)


@kernel
def set_decay(cells: Record, decay: float) -> None:
    """`decay` is the thesis's λ: the share of a value that reaches the next cell."""
    for source in range(CELLS):
        for cell in range(CELLS):
            share = 1.0
            for _ in range(_APART[source, cell]):
                share *= decay
            cells.flow[source, cell] = share


@inline
def cell_of(state: Record, snapshot: Record, side: int, unit: int) -> int:
    x, y = place(state, snapshot, side, unit)
    return y // CELL * _ACROSS + x // CELL


@kernel
def spread(state: Record, snapshot: Record, cells: Record) -> None:
    cells.value.fill(0)
    for side in range(2):
        cells.occupied[side] = 0
        for unit in members(snapshot.inside[side]):
            source, threat = cell_of(state, snapshot, side, unit), snapshot.threat[side, unit]
            cells.occupied[side] |= 1 << source
            for cell in range(CELLS):
                cells.value[side, cell] += threat * cells.flow[source, cell]


@inline
def strongest(cells: Record, side: int, rolled: int) -> int:
    best = rolled % CELLS
    for turn in range(CELLS):
        cell = turn ^ rolled % CELLS
        if cells.value[side, cell] > cells.value[side, best]:
            best = cell
    return best


@inline
def safest_neighbour(cells: Record, world: Record, snapshot: Record, threatening: int, here: int, rolled: int) -> int:
    """Among those that lie at least partly on the map; `here` if none does."""
    best = here
    for turn in range(CELLS):
        cell = turn ^ rolled % CELLS
        x, y = middle(world, snapshot, cell)
        on_map = (x - snapshot.left) // CELL == _COLUMN[cell] and (y - snapshot.top) // CELL == _ROW[cell]
        safer = best == here or cells.value[threatening, cell] < cells.value[threatening, best]
        if _APART[here, cell] == 1 and on_map and safer:
            best = cell
    return best


@inline
def middle(world: Record, snapshot: Record, cell: int) -> tuple[int, int]:
    """The tile of the map that is nearest to the middle of a cell."""
    x, y = snapshot.left + _COLUMN[cell] * CELL + CELL // 2, snapshot.top + _ROW[cell] * CELL + CELL // 2
    return min(max(x, 0), world.width - 1), min(max(y, 0), world.height - 1)
