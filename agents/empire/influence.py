"""Groups of pieces, formed by an influence map."""

import numpy as np

from ...sim.bits import members, total
from ...sim.empire.state import MAX_PIECES, MOVES, SQUARES, destination, distance, nearest, side_at
from ...sim.kernel import Record, kernel

GROUPING = np.dtype(
    [
        ("groups", "i8", MAX_PIECES),  # sets of pieces, the strongest first
        ("group_strength", "i8", MAX_PIECES),
        ("influence", "i4", SQUARES),
        ("reached", "i1", SQUARES),
        ("frontier", "u1", SQUARES),
    ],
    align=True,
)


@kernel
def form_groups(state: Record, side: int, most: int, reach: int, grouping: Record) -> int:
    """Split a side into at most `most` groups, and return their number.

    Pieces belong together if ground that their side dominates joins them. The strongest such groups get the
    commanders, and any other piece joins the group of its nearest commanded friend.
    """
    if most == 1:
        grouping.groups[0] = state.alive[side]
        return 1
    _spread_influence(state, side, reach, grouping.influence)
    grouping.reached.fill(0)
    found = 0
    for piece in members(state.alive[side]):
        if not grouping.reached[state.square[side, piece]]:
            _insert(state, side, _flood(state, side, state.square[side, piece], grouping), found, grouping)
            found += 1
    found, commanded = min(found, most), 0
    for index in range(found):
        commanded |= grouping.groups[index]
    for piece in members(state.alive[side] & ~commanded):
        friend = nearest(state, side, commanded, state.square[side, piece])
        for index in range(found):
            grouping.groups[index] |= (grouping.groups[index] >> friend & 1) << piece
    return found


@kernel
def _spread_influence(state: Record, side: int, reach: int, influence: Record) -> None:
    """Each piece radiates its strength, fading evenly to nothing beyond `reach`. The enemy's counts against."""
    influence.fill(0)
    for source in range(2):
        for piece in members(state.alive[source]):
            strength = state.strength[source, piece] * (1 if source == side else -1)
            origin = state.square[source, piece]
            for square in range(SQUARES):
                influence[square] += strength * max(reach + 1 - distance(origin, square), 0)


@kernel
def _flood(state: Record, side: int, start: int, grouping: Record) -> int:
    """The side's pieces on the dominated ground that reaches from `start`. A piece on other ground stands alone."""
    grouping.frontier[0], grouping.reached[start] = start, 1
    waiting, group = 1, 0
    while waiting:
        waiting -= 1
        square = grouping.frontier[waiting]
        if side_at(state, square) == side:
            group |= 1 << state.occupant[square] % MAX_PIECES
        for move in range(MOVES):
            beside = destination(square, move)
            if grouping.influence[square] > 0 and grouping.influence[beside] > 0 and not grouping.reached[beside]:
                grouping.frontier[waiting], grouping.reached[beside] = beside, 1
                waiting += 1
    return group


@kernel
def _insert(state: Record, side: int, group: int, place: int, grouping: Record) -> None:
    strength = total(group, state.strength[side])
    while place > 0 and grouping.group_strength[place - 1] < strength:
        grouping.groups[place] = grouping.groups[place - 1]
        grouping.group_strength[place] = grouping.group_strength[place - 1]
        place -= 1
    grouping.groups[place], grouping.group_strength[place] = group, strength
