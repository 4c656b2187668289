"""The rules of `empire`: moves, combat, cities, and the end."""

from ..bits import has, members
from ..kernel import Record, inline, kernel
from ..match import ARMY_STATISTICS, count_armies, judge_by_margin
from ..match import in_full as shown
from .setup import draw_start
from .state import (
    MAX_PIECES,
    MOVES,
    NONE,
    ORDERS,
    SCRATCH,
    STATE,
    STAY,
    WORLD,
    copy,
    destination,
    side_at,
    total_strength,
)

__all__ = ["ORDERS", "SCRATCH", "STATE", "WORLD", "advance", "begin", "judge", "legal", "over", "shown", "to_move"]

STATISTICS = ARMY_STATISTICS


@kernel
def begin(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    if world.drawn:
        draw_start(state, world, seed)
    else:
        copy(world.start, state)
    for side in range(2):
        orders[side].move.fill(STAY)


@inline
def to_move(state: Record, side: int) -> bool:
    return bool(state.turn & 1 == side)


@kernel
def legal(state: Record, world: Record, orders: Record, side: int) -> bool:
    known = True
    for piece in members(state.alive[side]):
        known &= 0 <= orders.move[piece] < MOVES
    return known


@kernel
def advance(state: Record, world: Record, orders: Record, scratch: Record, seed: int) -> None:
    given = orders[state.turn & 1]
    play_turn(state, world, given)
    given.move.fill(STAY)


@inline
def over(state: Record, world: Record) -> bool:
    return bool(state.turn >= world.turn_limit or not state.alive[0] or not state.alive[1])


@kernel
def judge(state: Record, world: Record, result: Record) -> None:
    count_armies(state.alive, state.strength, result)
    judge_by_margin(state, lead(state, 0), state.turn, result)


@inline
def lead(state: Record, side: int) -> int:
    """A side's strength less its enemy's. Whoever leads when the match ends has won."""
    return total_strength(state, side) - total_strength(state, 1 - side)


@kernel
def play_turn(state: Record, world: Record, orders: Record) -> None:
    """The side to move carries out its orders, one piece after another."""
    side = state.turn & 1
    for piece in members(state.alive[side]):
        play_move(state, world, side, piece, orders.move[piece])
    state.turn += 1


@inline
def play_move(state: Record, world: Record, side: int, piece: int, move: int) -> None:
    here = state.square[side, piece]
    there = destination(here, move)
    holder = side_at(state, there)
    if holder == NONE:
        state.occupant[there], state.occupant[here] = state.occupant[here], NONE
        state.square[side, piece] = there
        if can_capture(state, world, side, there):
            _capture(state, side, world.city_at[there])
    elif holder != side:
        _fight(state, side, piece, state.occupant[there] % MAX_PIECES)


@inline
def can_capture(state: Record, world: Record, side: int, square: int) -> bool:
    """Whether a square has a city that the side does not own."""
    city = world.city_at[square]
    return bool(city != NONE and not has(state.cities[side], city))


@kernel
def _capture(state: Record, side: int, city: int) -> None:
    state.cities[side] |= 1 << city
    for piece in members(state.alive[side]):
        state.strength[side, piece] += 1
    if has(state.cities[1 - side], city):
        state.cities[1 - side] ^= 1 << city
        for enemy in members(state.alive[1 - side]):
            _weaken(state, 1 - side, enemy, 1)


@kernel
def _fight(state: Record, side: int, piece: int, enemy: int) -> None:
    _weaken(state, 1 - side, enemy, 2 if state.strength[1 - side, enemy] < state.strength[side, piece] else 1)
    _weaken(state, side, piece, 1)


@inline
def _weaken(state: Record, side: int, piece: int, loss: int) -> None:
    state.strength[side, piece] = max(state.strength[side, piece] - loss, 0)
    if state.strength[side, piece] == 0:
        state.alive[side] ^= 1 << piece
        state.occupant[state.square[side, piece]] = NONE
