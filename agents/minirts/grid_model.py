"""The paper's Bayesian grid model: naive Bayes over how full each cell is, at every node of the strategy tree."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ...sim.agent import Parameters
from ...sim.bits import count, members
from ...sim.grid.minirts.state import facing
from ...sim.grid.state import MAX_SIZE, MAX_UNITS
from ...sim.kernel import Record, inline, int32, int64, kernel
from ...sim.match import Bytes
from .answers import ATTACKING, DEFENDING, NODES, UNIDENTIFIED, attacks
from .odds import logarithms, probability

MAX_CELLS = 32  # each way
MAX_STATES = MAX_UNITS + 1


class GridShape(Parameters):
    columns: int = Field(default=11, ge=1, le=MAX_CELLS)
    """The grid's A: cells from one end of the map to the other."""
    rows: int = Field(default=11, ge=1, le=MAX_CELLS)
    """The grid's B."""
    states: int = Field(default=9, ge=2, le=MAX_STATES)
    """The grid's C: how many degrees of fullness a cell has."""
    measure: Literal["percent", "count"] = "percent"
    """Whether the states are equal steps from 0 to 100% of the army, or numbers of units."""
    most: int = Field(default=0, ge=0, le=MAX_UNITS)
    """For `count`: the number of units at which a cell's last state begins. 0 stands for one state for each unit."""
    m: float = Field(default=1.0, ge=0.01, le=1000)
    """The m-estimate's equivalent sample size."""
    confidence: float = Field(default=0.5, ge=0, le=1)
    """The probability that a branch of the strategy tree needs. With less, the more general strategy is the answer."""


# A table of likelihoods follows it, by cell, state and node.
_HEAD = np.dtype(
    [
        ("columns", "i8"),
        ("rows", "i8"),
        ("states", "i8"),
        ("confidence", "f8"),
        ("priors", "i4", NODES),
        ("state_of", "u1", (MAX_UNITS + 1, MAX_UNITS + 1)),  # by the army's size and the units in a cell
        ("column_of", "u1", MAX_SIZE),
        ("row_of", "u1", MAX_SIZE),
        ("tops", "u1", MAX_CELLS + 1),  # the first line of each row
        ("spans", "u8", (2, MAX_CELLS)),  # the tiles of each column, by the army's side
    ],
    align=True,
)
_HEAD_BYTES = _HEAD.itemsize
GRID_MEMORY = np.dtype([("scores", "i4", NODES), ("units", "u1", MAX_CELLS**2)], align=True)


def fit_grid(
    shape: GridShape, world: Record, strategies: NDArray[np.int8], x: NDArray[np.int8], y: NDArray[np.int8]
) -> bytes:
    """The model of armies that were seen following `strategies`, as `identify_by_grid` reads it."""
    head, attacking = _head(shape, world), attacks(world)
    counts = np.zeros((shape.columns * shape.rows, shape.states, NODES), np.int64)
    _count(head[0], strategies, x, y, counts, np.zeros(len(counts), np.uint8))
    for node, family in ((ATTACKING, attacking), (DEFENDING, ~attacking)):
        counts[..., node] = counts[..., np.flatnonzero(family)].sum(axis=-1)
    seen = counts[0].sum(axis=0)
    head["priors"] = logarithms(seen / len(strategies))
    return head.tobytes() + logarithms((counts + shape.m / shape.states) / (seen + shape.m)).tobytes()


def _head(shape: GridShape, world: Record) -> NDArray[np.void]:
    head = np.zeros(1, _HEAD)
    for name in ("columns", "rows", "states", "confidence"):
        head[name] = getattr(shape, name)
    sizes, units = np.ogrid[: MAX_UNITS + 1, : MAX_UNITS + 1]
    last = shape.states - 1
    by_share, by_count = units * shape.states // np.maximum(sizes, 1), units * last // (shape.most or last)
    head["state_of"] = np.minimum(by_share if shape.measure == "percent" else by_count, last)
    # A tile belongs to the cell that holds its centre.
    column_of = (2 * np.arange(world.width) + 1) * shape.columns // (2 * world.width)
    row_of = (2 * np.arange(world.height) + 1) * shape.rows // (2 * world.height)
    head["column_of"][0, : world.width], head["row_of"][0, : world.height] = column_of, row_of
    head["tops"] = np.searchsorted(row_of, np.arange(MAX_CELLS + 1))
    for side, columns in enumerate((column_of, column_of[::-1])):
        np.bitwise_or.at(head["spans"][0, side], columns, np.uint64(1) << np.arange(world.width, dtype=np.uint64))
    return head


@kernel
def _count(
    head: Record,
    strategies: NDArray[np.int8],
    x: NDArray[np.int8],
    y: NDArray[np.int8],
    counts: NDArray[np.int64],
    units: Bytes,
) -> None:
    for army in range(len(strategies)):
        units.fill(0)
        size = 0
        for unit in range(MAX_UNITS):
            if x[army, unit] >= 0:
                units[_cell(head, x[army, unit], y[army, unit])] += 1
                size += 1
        for cell in range(len(units)):
            counts[cell, head.state_of[size, units[cell]], strategies[army]] += 1


@inline
def _cell(head: Record, x: int, y: int) -> int:
    return int64(head.row_of[np.uint8(y)] * head.columns + head.column_of[np.uint8(x)])


@kernel
def identify_by_grid(view: Record, world: Record, other: int, data: Bytes, memory: Record) -> int:
    head: Record = data[:_HEAD_BYTES].view(_HEAD)[0]
    _weigh_cells(view, world, other, head, data[_HEAD_BYTES:].view(np.int32), memory)
    stance = _likeliest(memory.scores, 1 << ATTACKING | 1 << DEFENDING, head.confidence, UNIDENTIFIED)
    if stance == UNIDENTIFIED:
        return stance
    family = 0
    for strategy in range(world.strategy_count):
        family |= (world.strategies[strategy].attacks == (stance == ATTACKING)) << strategy
    return _likeliest(memory.scores, family, head.confidence, stance)


@inline
def _weigh_cells(
    view: Record, world: Record, other: int, head: Record, likelihoods: NDArray[np.int32], memory: Record
) -> None:
    """A cell is evidence if a unit is seen in it, or if at least half of it is seen."""
    units, scores, size = memory.units, memory.scores, view.army_size[other]
    units[: head.rows * head.columns].fill(0)
    for unit in members(view.army[other]):
        units[_cell(head, facing(world, other, view.x[other, unit]), view.y[other, unit])] += 1
    for node in range(NODES):
        scores[node] = head.priors[node]
    for row in range(head.rows):
        lines = view.visible[head.tops[row] + 1 : head.tops[row + 1] + 1]
        somewhere, everywhere = np.uint64(0), ~np.uint64(0)
        for line in lines:
            somewhere, everywhere = somewhere | line, everywhere & line
        for column in range(head.columns):
            cell, span = np.uint64(row * head.columns + column), head.spans[other, column]
            if somewhere & span and (units[cell] or everywhere & span == span or _half_seen(lines, span)):
                start = np.uint64((cell * np.uint64(head.states) + head.state_of[size, units[cell]]) * NODES)
                for node in range(NODES):
                    scores[node] = int32(scores[node] + likelihoods[start + np.uint64(node)])


@inline
def _half_seen(lines: NDArray[np.uint64], span: np.uint64) -> bool:
    seen = 0
    for line in lines:
        seen += count(int64(line & span))
    return 2 * seen >= len(lines) * count(int64(span))


@inline
def _likeliest(scores: NDArray[np.int32], nodes: int, confidence: float, parent: int) -> int:
    best, total = -1, 0.0
    for node in members(nodes):
        best = node if best < 0 or scores[node] > scores[best] else best
    for node in members(nodes):
        total += probability(scores[node] - scores[best])
    return best if best >= 0 and confidence * total <= 1 else parent
