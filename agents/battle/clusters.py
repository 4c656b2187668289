"""An army seen as a few clusters, by k-means."""

import numpy as np

from ...sim.battle.state import MAX_UNITS, POINT
from ...sim.bits import members, total
from ...sim.kernel import Record, inline, kernel
from .vectors import centre, place, square

MAX_CLUSTERS = 10
RADIUS = 100 * POINT

CLUSTERS = np.dtype(
    [("count", "i8"), ("centre", "c16", MAX_CLUSTERS), ("units", "i8", MAX_CLUSTERS), ("square", "f8", MAX_UNITS)],
    align=True,
)


@kernel
def find_clusters(state: Record, side: int, clusters: Record, rounds: int) -> None:
    """Seeds a mean at the furthest unit until all are within RADIUS of one. Then moves them up to `rounds` times."""
    army = state.alive[side]
    clusters.square.fill(np.inf)
    seed, clusters.count = centre(state, side, army), 0
    while True:
        clusters.centre[clusters.count] = seed
        clusters.count += 1
        furthest, outlier = 0.0, 0
        for unit in members(army):
            gap = clusters.square[unit] = min(clusters.square[unit], square(place(state, side, unit) - seed))
            if gap > furthest:
                furthest, outlier = gap, unit
        if furthest <= RADIUS**2 or clusters.count == MAX_CLUSTERS:
            break
        seed = place(state, side, outlier)
    for _ in range(rounds):
        if not _move_means(state, side, clusters):
            break


@inline
def _move_means(state: Record, side: int, clusters: Record) -> bool:
    """One round of Lloyd's algorithm, which drops a mean that no unit is nearest to. Returns whether any mean moved."""
    clusters.units.fill(0)
    for unit in members(state.alive[side]):
        clusters.units[nearest_cluster(clusters, place(state, side, unit))] |= 1 << unit
    seeded, clusters.count, moved = clusters.count, 0, False
    for units in clusters.units[:seeded]:
        if units:
            mean = centre(state, side, units)
            moved |= square(mean - clusters.centre[clusters.count]) > 0
            clusters.units[clusters.count], clusters.centre[clusters.count] = units, mean
            clusters.count += 1
    return moved


@kernel
def nearest_cluster(clusters: Record, spot: complex) -> int:
    best, least = 0, np.inf
    for cluster in range(clusters.count):
        gap = square(clusters.centre[cluster] - spot)
        if gap < least:
            best, least = cluster, gap
    return best


@kernel
def weakest_cluster(state: Record, side: int, clusters: Record, spot: complex) -> int:
    """The cluster with the least product of hit points and squared distance from `spot`."""
    best, least = 0, np.inf
    for cluster in range(clusters.count):
        cost = total(clusters.units[cluster], state.hp[side]) * square(clusters.centre[cluster] - spot)
        if cost < least:
            best, least = cluster, cost
    return best
