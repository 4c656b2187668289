"""The paper's naive identifier: the zone with the most units names the strategy."""

from ...sim.bits import count, members
from ...sim.grid.minirts.state import facing
from ...sim.grid.state import MAX_UNITS, length
from ...sim.kernel import Record, inline, kernel
from .answers import UNIDENTIFIED

# Attack zones overlap the defence zones, so a unit in one counts three quarters.
_ATTACK_WEIGHT, _DEFENCE_WEIGHT = 3, 4


@kernel
def identify_by_zones(view: Record, world: Record, other: int, radius: int) -> int:
    answer, most = UNIDENTIFIED, 0
    for index in range(world.strategy_count):
        strategy, fewest = world.strategies[index], MAX_UNITS
        for lane in members(strategy.lanes):
            units = (
                _in_band(view, world, other, lane) if strategy.attacks else _at_post(view, world, other, lane, radius)
            )
            fewest = min(fewest, units)
        # A strategy with several lanes is as likely as its emptiest one allows.
        votes = fewest * count(strategy.lanes) * (_ATTACK_WEIGHT if strategy.attacks else _DEFENCE_WEIGHT)
        if votes > most:
            answer, most = index, votes
    return answer


@inline
def _in_band(view: Record, world: Record, other: int, lane: int) -> int:
    """The map is cut into bands of equal height, which go to the lanes in the order of their posts."""
    band = units = 0
    for rival in range(world.lane_count):
        band += (world.lanes[rival].post.y, rival) < (world.lanes[lane].post.y, lane)
    for unit in members(view.army[other]):
        units += view.y[other, unit] * world.lane_count // world.height == band
    return units


@inline
def _at_post(view: Record, world: Record, other: int, lane: int, radius: int) -> int:
    post, units = world.lanes[lane].post, 0
    for unit in members(view.army[other]):
        units += length(facing(world, other, view.x[other, unit]) - post.x, view.y[other, unit] - post.y) <= radius
    return units
