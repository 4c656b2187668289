"""An army seen as a few clusters, by k-means."""

import numpy as np

from ...sim.battle.state import MAX_UNITS, POINT, stands
from ...sim.bits import members, nth, total
from ...sim.kernel import Record, inline, kernel
from .vectors import centre, place, square

MAX_CLUSTERS = 10
RADIUS = 100 * POINT

CLUSTERS = np.dtype(
    [
        ("count", "i8"),
        ("centre", "c16", MAX_CLUSTERS),
        ("units", "i8", MAX_CLUSTERS),
        # By unit: the nearest of the means that have been offered so far, and its squared distance.
        ("nearest", "u1", MAX_UNITS),
        ("square", "f8", MAX_UNITS),
    ],
    align=True,
)


@kernel
def find_clusters(state: Record, side: int, clusters: Record, rounds: int) -> None:
    """Seeds a mean at the furthest unit until all are within RADIUS of one. Then moves them up to `rounds` times."""
    army = state.alive[side]
    seed, clusters.count = centre(state, side, army), 0
    while True:
        clusters.centre[clusters.count] = seed
        _offer(state, side, clusters, clusters.count)
        clusters.count += 1
        outlier = _furthest(clusters)
        if clusters.square[outlier] <= RADIUS**2 or clusters.count == MAX_CLUSTERS:
            break
        seed = place(state, side, outlier)
    while _move_means(state, side, clusters) and rounds > 1:
        rounds -= 1
        for cluster in range(clusters.count):
            _offer(state, side, clusters, cluster)


@kernel
def _offer(state: Record, side: int, clusters: Record, cluster: int) -> None:
    """Each unit joins the cluster if it is the first, or if its mean is nearer than those of all before it."""
    mean = clusters.centre[cluster]
    for unit in range(MAX_UNITS):
        gap = square(place(state, side, unit) - mean) * stands(state, side, unit)
        is_nearer = (cluster == 0) | (gap < clusters.square[unit])
        clusters.square[unit] = gap if is_nearer else clusters.square[unit]
        clusters.nearest[unit] = cluster if is_nearer else clusters.nearest[unit]


@inline
def _furthest(clusters: Record) -> int:
    """The first of the units that are furthest from a mean."""
    # Positive floats are in the order of their bits, and only a search among integers is vectorised.
    squares, most, units = clusters.square.view(np.int64), 0, 0
    for unit in range(MAX_UNITS):
        most = max(most, squares[unit])
    for unit in range(MAX_UNITS):
        units |= (squares[unit] == most) << unit
    return nth(units, 0)


@inline
def _move_means(state: Record, side: int, clusters: Record) -> bool:
    """One round of Lloyd's algorithm, which drops a mean that no unit is nearest to. Returns whether any mean moved."""
    clusters.units.fill(0)
    for unit in members(state.alive[side]):
        clusters.units[clusters.nearest[unit]] |= 1 << unit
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
