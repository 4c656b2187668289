"""Our identifier: a hidden Markov filter over the enemy's strategy, fed with its units' places and moves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from ...sim.bits import count, has, members
from ...sim.grid.minirts.state import CYCLES_PER_SECOND, facing
from ...sim.grid.state import MAX_UNITS, distance, unit_type
from ...sim.kernel import Record, inline, int64, kernel
from ...sim.match import Bytes
from .answers import NODES, penalties
from .odds import logarithms, probability

CELL = 2  # tiles each way
_STRIDE = 2  # the most tiles each way by which two moves are told apart
MOVES = (2 * _STRIDE + 1) ** 2
_UNTOLD = MOVES  # in place of a move that was not seen or tells nothing


@dataclass(frozen=True)
class Tuning:
    """The units of one army are far from independent, so their evidence is weighted and not just multiplied."""

    change: float = 0.05  # the chance that the strategy changes between two looks
    move_weight: float = 2.0
    place_weight: float = 0.5
    crowd: float = 6.0  # however many units are seen, they count as fewer than this
    move_prior: float = 2.0  # the m-estimate's sample size: a cell's moves lean on those of the cells around it
    blur: int = 2  # how far around, in cells


# A table of likelihoods follows it, by cell, move and strategy.
_HEAD = np.dtype(
    [
        ("columns", "i8"),
        ("change", "f8"),
        ("crowd", "f8"),
        ("penalties", "f8", (NODES, NODES)),
    ],
    align=True,
)
_HEAD_BYTES = _HEAD.itemsize
FILTER_MEMORY = np.dtype(
    [
        ("belief", "f8", NODES),
        ("scores", "i8", NODES),
        ("seen", "i8"),
        ("x", "i1", MAX_UNITS),
        ("y", "i1", MAX_UNITS),
    ],
    align=True,
)


@inline
def look_cycles(world: Record) -> int:
    """Moves are measured between the decisions that are a second apart, or just over."""
    return int64(-(-CYCLES_PER_SECOND // world.decision_cycles) * world.decision_cycles)


def no_moves(world: Record) -> NDArray[np.int64]:
    """Room for counting moves by strategy, row, column and move."""
    return np.zeros((world.strategy_count, -(-world.height // CELL), -(-world.width // CELL), MOVES), np.int64)


@kernel
def count_moves(strategies: NDArray[np.int8], x: NDArray[np.int8], y: NDArray[np.int8], moves: Record) -> None:
    """Add one army's moves in one match. Places are by look and unit."""
    for look in range(1, len(strategies)):
        for unit in range(MAX_UNITS):
            if x[look, unit] >= 0:
                move = _move(x[look, unit] - x[look - 1, unit], y[look, unit] - y[look - 1, unit])
                moves[strategies[look], y[look, unit] // CELL, x[look, unit] // CELL, move] += 1


@inline
def _move(dx: int, dy: int) -> int:
    return (min(max(dy, -_STRIDE), _STRIDE) + _STRIDE) * (2 * _STRIDE + 1) + min(max(dx, -_STRIDE), _STRIDE) + _STRIDE


def fit_filter(world: Record, moves: NDArray[np.int64], tuning: Tuning) -> bytes:
    known, rows, columns, _ = moves.shape
    around, tent = moves, tuning.blur + 1 - abs(np.arange(-tuning.blur, tuning.blur + 1))
    for axis in (1, 2):
        around = convolve1d(around, tent, axis, mode="constant")
    expected = (around + 1) / (around + 1).sum(axis=-1, keepdims=True)
    visits = moves.sum(axis=-1, keepdims=True)
    of_move = (moves + tuning.move_prior * expected) / (visits + tuning.move_prior)
    of_place = (visits + 1) / (visits + 1).sum(axis=(1, 2), keepdims=True)

    likelihoods = np.zeros((rows, columns, _UNTOLD + 1, NODES))
    likelihoods[..., :known] = tuning.place_weight * np.moveaxis(logarithms(of_place), 0, -1)
    likelihoods[:, :, :MOVES, :known] += tuning.move_weight * np.moveaxis(logarithms(of_move), 0, -1)
    head = np.zeros(1, _HEAD)
    head[0] = (columns, tuning.change, tuning.crowd, 0)
    head["penalties"][0, :known, :known] = penalties(world)[:, :known]
    return head.tobytes() + likelihoods.astype(np.int32).tobytes()


@kernel
def identify_by_filter(view: Record, world: Record, other: int, data: Bytes, memory: Record) -> int:
    """Call it once for each look. The answer is the one with the least expected penalty."""
    head: Record = data[:_HEAD_BYTES].view(_HEAD)[0]
    _weigh_units(view, world, other, head, data[_HEAD_BYTES:].view(np.int32), memory)
    known = world.strategy_count
    best, total = memory.scores[0], 0.0
    for strategy in range(known):
        best = max(best, memory.scores[strategy])
    for strategy in range(known):
        before = (1 - head.change) * memory.belief[strategy] + head.change / known
        memory.belief[strategy] = before * probability(memory.scores[strategy] - best)
        total += memory.belief[strategy]
    for strategy in range(known):
        memory.belief[strategy] /= total
    answer, least = 0, np.inf
    for candidate in range(known):
        penalty = 0.0
        for strategy in range(known):
            penalty += memory.belief[strategy] * head.penalties[strategy, candidate]
        if penalty < least:
            answer, least = candidate, penalty
    return answer


@inline
def _weigh_units(view: Record, world: Record, other: int, head: Record, likelihoods: Record, memory: Record) -> None:
    memory.scores.fill(0)
    for unit in members(view.army[other]):
        x, y = facing(world, other, view.x[other, unit]), view.y[other, unit]
        telling = has(memory.seen, unit) and not _is_engaged(view, world, other, unit)
        move = _move(x - memory.x[unit], y - memory.y[unit]) if telling else _UNTOLD
        start = ((y // CELL * head.columns + x // CELL) * (_UNTOLD + 1) + move) * NODES
        for node in range(NODES):
            memory.scores[node] += likelihoods[np.uint64(start + node)]
        memory.x[unit], memory.y[unit] = x, y
    memory.seen = view.army[other]
    for node in range(NODES):
        memory.scores[node] = memory.scores[node] * head.crowd / (head.crowd + count(memory.seen))


@inline
def _is_engaged(view: Record, world: Record, other: int, unit: int) -> bool:
    """A unit that sees one of ours goes for it, whatever its strategy."""
    engaged, sight = False, unit_type(view, world, other, unit).sight
    for ours in members(view.army[1 - other]):
        engaged |= distance(view, other, unit, ours) <= sight
    return engaged
