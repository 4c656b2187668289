"""The paper's heuristic, and the one-ply search that ranks a piece's moves by it."""

import numpy as np

from ...sim.bits import count, members
from ...sim.dice import below, roll
from ...sim.empire.rules import can_capture, lead, play_move
from ...sim.empire.state import (
    FAR,
    MAX_PIECES,
    MOVES,
    NONE,
    SIZE,
    STATE,
    STAY,
    copy,
    destination,
    distance,
    side_at,
    total_strength,
)
from ...sim.kernel import Record, inline, kernel

# Weights are rounded to whole thousandths, so that equal positions have equal values however they are summed.
SCALE = 1000
_WEIGHTS = ("near_target", "cities", "strength", "pieces", "near_city", "near_enemy", "enemy_strength")
_TIES = 0

# How one side judges positions during a turn.
OUTLOOK = np.dtype(
    [
        *((name, "i8") for name in _WEIGHTS),
        ("side", "i8"),
        ("target", "u1", MAX_PIECES),
        ("precedence", "u1", MOVES),  # of two equal moves, the one with the higher precedence is made
        ("trial", STATE),
    ],
    align=True,
)
_PRECEDENCE_BITS, _MOVE_BITS = 3, 3


@kernel
def adopt(outlook: Record, side: int, settings: Record, key: int, turn: int) -> None:
    """Take the weights from the parameters, and let the dice say how this turn's ties fall."""
    outlook.side = side
    outlook.near_target = round(SCALE * settings.near_target)
    outlook.cities = round(SCALE * settings.cities)
    outlook.strength = round(SCALE * settings.strength)
    outlook.pieces = round(SCALE * settings.pieces)
    outlook.near_city = round(SCALE * settings.near_city)
    outlook.near_enemy = round(SCALE * settings.near_enemy)
    outlook.enemy_strength = round(SCALE * settings.enemy_strength)
    for move in range(MOVES):
        other = below(roll(key, turn, side * MOVES + move, _TIES), move + 1)
        outlook.precedence[move] = outlook.precedence[other]
        outlook.precedence[other] = move


@kernel
def evaluate(state: Record, world: Record, outlook: Record) -> int:
    side = outlook.side
    value: int = (
        outlook.cities * (count(state.cities[side]) - count(state.cities[1 - side]))
        + outlook.strength * lead(state, side)
        + outlook.pieces * (count(state.alive[side]) - count(state.alive[1 - side]))
        - outlook.enemy_strength * total_strength(state, 1 - side)
    )
    for piece in members(state.alive[side]):
        value += _placement(state, world, outlook, piece, state.square[side, piece])
    return value


@inline
def _placement(state: Record, world: Record, outlook: Record, piece: int, square: int) -> int:
    """The terms that depend on where one piece stands. With no city or no enemy, that distance counts as 0."""
    enemy_side = 1 - outlook.side
    to_enemy = FAR if state.alive[enemy_side] else 0
    for enemy in members(state.alive[enemy_side]):
        to_enemy = min(to_enemy, distance(square, state.square[enemy_side, enemy]))
    to_city = world.city_distance[square] if world.city_count else 0
    value: int = (
        outlook.near_target * (SIZE - distance(square, outlook.target[piece]))
        + outlook.near_city * (SIZE - to_city)
        + outlook.near_enemy * (SIZE - to_enemy)
    )
    return value


@kernel
def rank_moves(state: Record, world: Record, outlook: Record, piece: int, ranked: Record) -> int:
    """Sort a piece's moves by their value if no other piece moved, best first. Returns how many stay on the board."""
    side = outlook.side
    here = state.square[side, piece]
    staying, moves = _placement(state, world, outlook, piece, here), 0
    for move in range(MOVES):
        there = destination(here, move)
        if there == here and move != STAY:
            continue
        holder = side_at(state, there)
        if holder == side:
            gain = 0
        elif holder == NONE and not can_capture(state, world, side, there):
            gain = _placement(state, world, outlook, piece, there) - staying
        else:
            copy(state, outlook.trial)
            play_move(outlook.trial, world, side, piece, move)
            gain = evaluate(outlook.trial, world, outlook) - evaluate(state, world, outlook)
        rank = (gain << _PRECEDENCE_BITS | outlook.precedence[move]) << _MOVE_BITS | move
        place = moves
        while place > 0 and ranked[place - 1] < rank:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = rank
        moves += 1
    for place in range(moves):
        ranked[place] &= (1 << _MOVE_BITS) - 1
    return moves
