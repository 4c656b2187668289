"""The start of a match: pieces and cities put on their squares."""

from ..dice import below, roll
from ..kernel import Record, inline, kernel
from .state import FAR, MAX_PIECES, NONE, SIZE, SQUARES, distance

HOME_ROWS = 2  # a drawn army starts this close to its own edge, and drawn cities lie between the two homes
_HOME = HOME_ROWS * SIZE
_PLACE, _STRENGTH, _CITY = range(3)


@kernel
def clear_board(state: Record, world: Record) -> None:
    state.turn = world.city_count = 0
    state.alive.fill(0)
    state.cities.fill(0)
    state.strength.fill(0)
    state.square.fill(0)
    state.occupant.fill(NONE)
    world.city_at.fill(NONE)
    world.city_distance.fill(FAR)


@kernel
def place_piece(state: Record, side: int, piece: int, square: int, strength: int) -> None:
    state.alive[side] |= 1 << piece
    state.square[side, piece], state.strength[side, piece] = square, strength
    state.occupant[square] = side * MAX_PIECES + piece


@kernel
def found_city(world: Record, square: int) -> None:
    world.city_square[world.city_count], world.city_at[square] = square, world.city_count
    world.city_count += 1
    for other in range(SQUARES):
        world.city_distance[other] = min(world.city_distance[other], distance(square, other))


@kernel
def draw_start(state: Record, world: Record, seed: int) -> None:
    """Draw armies and cities that a half turn of the board maps onto each other."""
    cities = world.city_count
    clear_board(state, world)
    for piece in range(world.pieces):
        square = _vacant(state.occupant, 0, _HOME, seed, piece, _PLACE)
        extra = below(roll(seed, 0, piece, _STRENGTH), world.max_strength - world.min_strength + 1)
        place_piece(state, 0, piece, square, world.min_strength + extra)
        place_piece(state, 1, piece, SQUARES - 1 - square, world.min_strength + extra)
    for pair in range(cities // 2):
        square = _vacant(world.city_at, _HOME, SQUARES // 2, seed, pair, _CITY)
        found_city(world, square)
        found_city(world, SQUARES - 1 - square)


@inline
def _vacant(holders: Record, first: int, end: int, seed: int, number: int, purpose: int) -> int:
    attempt = 0
    while True:
        square = first + below(roll(seed, attempt, number, purpose), end - first)
        if holders[square] == NONE:
            return square
        attempt += 1
