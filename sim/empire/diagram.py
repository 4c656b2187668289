"""Positions as text: ten lines of ten squares."""

import re

from ..bits import members
from ..documents import KeyedError
from ..errors import quoted
from ..kernel import Record
from .setup import clear_board, found_city, place_piece
from .state import MAX_CITIES, MAX_PIECES, NONE, SIZE, SQUARES

_EMPTY, _FREE_CITY, _SIDES = "..", "**", "ab"
_SQUARE = re.compile(r"\.\.|[AB*]\*|[abAB][1-9][0-9]?")
_LEGEND = (
    "Allowed: .. (empty), ** (a free city), A* or B* (an empty city of side 0 or 1), "
    "a3 or b3 (a piece, with its strength from 1 to 99), A3 or B3 (a piece in its own city)."
)


def read_diagram(text: str, state: Record, world: Record) -> None:
    """Set up the position. Each side's pieces are numbered in reading order."""
    lines = [(number, line.split()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) != SIZE:
        raise KeyedError(f"expected {SIZE} lines after `map: |`, not {len(lines)}.", "map")
    clear_board(state, world)
    for row, (number, words) in enumerate(lines):
        if len(words) != SIZE:
            message = f"expected {SIZE} squares with spaces between them, not {len(words)}."
            raise KeyedError(message, "map", line_offset=number)
        for column, word in enumerate(words):
            _read_square(word, SIZE * row + column, state, world, number)
    if not state["alive"].all():
        raise KeyedError("each side needs a piece, such as a3 for side 0 and b3 for side 1.", "map")


def _read_square(word: str, square: int, state: Record, world: Record, line: int) -> None:
    if not _SQUARE.fullmatch(word):
        raise KeyedError(f"unknown square {quoted(word)}. {_LEGEND}", "map", line_offset=line)
    side = _SIDES.find(word[0].lower())
    if word == _FREE_CITY or word[0].isupper():
        if world.city_count == MAX_CITIES:
            raise KeyedError(f"over {MAX_CITIES} cities, the limit.", "map", line_offset=line)
        if word != _FREE_CITY:
            state["cities"][side] |= 1 << world.city_count
        found_city(world, square)
    if word[1:].isdigit():
        piece = int(state["alive"][side]).bit_count()
        if piece == MAX_PIECES:
            raise KeyedError(f"side {side} has over {MAX_PIECES} pieces, the limit.", "map", line_offset=line)
        place_piece(state, side, piece, square, int(word[1:]))


def diagram(state: Record, world: Record) -> str:
    """The position, as a scenario's `map` would give it."""
    words = [_EMPTY if city == NONE else _FREE_CITY for city in world.city_at]
    for side, letter in enumerate(_SIDES):
        for city in members(state.cities[side]):
            words[world.city_square[city]] = f"{letter.upper()}*"
        for piece in members(state.alive[side]):
            square = state.square[side, piece]
            words[square] = (
                f"{letter if world.city_at[square] == NONE else letter.upper()}{state.strength[side, piece]}"
            )
    width = max(map(len, words))
    return "\n".join(" ".join(word.ljust(width) for word in words[row : row + SIZE]) for row in range(0, SQUARES, SIZE))
