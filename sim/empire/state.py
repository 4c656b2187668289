"""The records of `empire`, and what rules and agents ask of them.

A square is the number 10 * row + column. Arrays are indexed [side, piece]. Sets of pieces and of cities are bit masks:
loop over one with `members`.
"""

import numpy as np

from ..bits import members
from ..kernel import Record, inline, int64

SIZE = 10
SQUARES = SIZE * SIZE
FAR = 2 * SIZE  # further than any two squares lie apart
MAX_PIECES = 8
MAX_CITIES = 16
NONE = -1

MOVES = 5
STAY, LEFT, RIGHT, UP, DOWN = range(MOVES)

_PIECES = (2, MAX_PIECES)

STATE = np.dtype(
    [
        ("turn", "i8"),  # side 0 moves in the even turns
        ("alive", "i8", 2),
        ("cities", "i8", 2),  # the cities that each side owns
        ("strength", "i2", _PIECES),  # 0 for the dead
        ("square", "u1", _PIECES),  # the dead keep their last
        ("occupant", "i1", SQUARES),  # side * MAX_PIECES + piece, or NONE
    ],
    align=True,
)

WORLD = np.dtype(
    [
        ("turn_limit", "i8"),
        ("city_count", "i8"),
        ("city_square", "u1", MAX_CITIES),
        ("city_at", "i1", SQUARES),  # NONE where there is no city
        ("city_distance", "i1", SQUARES),  # to the closest city
        ("start", STATE),  # the first position, unless it is drawn
        ("drawn", "?"),  # whether each match draws its pieces and cities, using the fields below
        ("pieces", "i8"),
        ("min_strength", "i8"),
        ("max_strength", "i8"),
    ],
    align=True,
)

ORDERS = np.dtype([("move", "i4", MAX_PIECES)], align=True)
SCRATCH = np.dtype([("unused", "i8")], align=True)

_ROW, _COLUMN = np.divmod(np.arange(SQUARES), SIZE)
_DISTANCES = (abs(_ROW[:, None] - _ROW) + abs(_COLUMN[:, None] - _COLUMN)).astype(np.uint8)
_DESTINATIONS = (
    SIZE * np.clip(_ROW[:, None] + [0, 0, 0, -1, 1], 0, SIZE - 1)
    + np.clip(_COLUMN[:, None] + [0, -1, 1, 0, 0], 0, SIZE - 1)
).astype(np.uint8)


@inline
def copy(state: Record, into: Record) -> None:
    into.turn = state.turn
    for side in range(2):
        into.alive[side], into.cities[side] = state.alive[side], state.cities[side]
        for piece in range(MAX_PIECES):
            into.strength[side, piece], into.square[side, piece] = (
                state.strength[side, piece],
                state.square[side, piece],
            )
    for square in range(SQUARES):
        into.occupant[square] = state.occupant[square]


@inline
def distance(square: int, other: int) -> int:
    """The moves that it takes to go from one square to another on an empty board."""
    return int64(_DISTANCES[square, other])


@inline
def destination(square: int, move: int) -> int:
    """Where a move leads. A move off the board leads back to the same square."""
    return _DESTINATIONS[square, move]  # type: ignore[no-any-return]


@inline
def side_at(state: Record, square: int) -> int:
    """The side whose piece stands on a square, or NONE."""
    return int64(state.occupant[square]) // MAX_PIECES


@inline
def nearest(state: Record, side: int, pieces: int, square: int) -> int:
    """Which of a set of a side's pieces is closest to a square: the first of equals, and NONE of an empty set."""
    choice, least = NONE, FAR
    for piece in members(pieces):
        gap = distance(square, state.square[side, piece])
        if gap < least:
            choice, least = piece, gap
    return choice


@inline
def total_strength(state: Record, side: int) -> int:
    total = 0
    for piece in range(MAX_PIECES):
        total += state.strength[side, piece]
    return total


@inline
def move(orders: Record, piece: int, way: int) -> None:
    """Go LEFT, RIGHT, UP or DOWN, attacking any enemy that stands there. A piece without an order stays."""
    orders.move[piece] = way


@inline
def move_towards(state: Record, orders: Record, side: int, piece: int, goal: int) -> None:
    """Take a step that leads closer to a square and that no friend blocks, attacking any enemy in the way."""
    here = state.square[side, piece]
    orders.move[piece] = STAY
    for way in range(MOVES):
        there = destination(here, way)
        if distance(there, goal) < distance(here, goal) and side_at(state, there) != side:
            orders.move[piece] = way
