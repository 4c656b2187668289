"""The top of the hierarchy: a target for each group of pieces."""

from ...sim.bits import count, members
from ...sim.empire.state import MAX_CITIES, NONE, distance
from ...sim.kernel import Record, inline, kernel
from .influence import form_groups


@kernel
def assign_targets(state: Record, world: Record, outlook: Record, settings: Record, grouping: Record) -> None:
    """The strongest group chooses first, and no two share a target while there are others left."""
    side = outlook.side
    # One set of every point of interest: the cities that the side lacks, then the enemy's pieces.
    points = ((1 << world.city_count) - 1) & ~state.cities[side] | state.alive[1 - side] << MAX_CITIES
    claimed = 0
    for index in range(form_groups(state, side, int(settings.commanders), int(settings.reach), grouping)):
        group = grouping.groups[index]
        target = _choose_target(state, world, side, group, points & ~claimed or points, settings)
        for point in members(points):
            claimed |= (_square_of(state, world, side, point) == target) << point
        for piece in members(group):
            outlook.target[piece] = target


@inline
def _square_of(state: Record, world: Record, side: int, point: int) -> int:
    square: int = world.city_square[point] if point < MAX_CITIES else state.square[1 - side, point - MAX_CITIES]
    return square


@kernel
def _choose_target(state: Record, world: Record, side: int, group: int, points: int, settings: Record) -> int:
    """The square of the point where the group most outnumbers the enemy; of equals the nearest, and then the first."""
    choice, best = NONE, (0.0, 0)
    for point in members(points):
        square = _square_of(state, world, side, point)
        balance = journey = 0
        for piece in members(group):
            gap = distance(square, state.square[side, piece])
            balance += gap <= settings.radius
            journey += gap
        for enemy in members(state.alive[1 - side]):
            balance -= distance(square, state.square[1 - side, enemy]) <= settings.radius
        merit = (balance - settings.travel * journey / count(group), -journey)
        if choice == NONE or merit > best:
            choice, best = square, merit
    return choice
