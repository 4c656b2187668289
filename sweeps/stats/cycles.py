"""Cycles of the kind A beats B beats C beats A, which no single rating can express."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.special import ndtri

from .tally import Tally

MOST_CYCLES = 10


def significant_wins(tally: Tally, comparisons: float) -> NDArray[np.bool_]:
    """Whether the row's agent beats the column's, at 5% over so many comparisons together (Bonferroni)."""
    deviation = np.sqrt(tally.pairing_variance + tally.unseen_pairs)
    return np.asarray(tally.points - tally.games / 2 > -ndtri(0.025 / comparisons) * deviation)


def significant_cycles(tally: Tally) -> list[list[int]]:
    """The shortest cycles whose every win is significant over all pairings together."""
    beats = significant_wins(tally, np.count_nonzero(tally.games) / 2)
    steps, previous = shortest_path(csr_array(beats), unweighted=True, return_predecessors=True)
    closing = [(steps[loser, winner], winner, loser) for winner, loser in np.argwhere(beats & np.isfinite(steps.T))]
    cycles: list[list[int]] = []
    shown: set[tuple[int, int]] = set()
    for _, winner, loser in sorted(closing):
        if (winner, loser) in shown or len(cycles) == MOST_CYCLES:
            continue
        backwards = [int(winner)]
        while backwards[-1] != loser:
            backwards.append(int(previous[loser, backwards[-1]]))
        cycles.append([backwards[0], *backwards[:0:-1]])
        shown.update(pairwise([*cycles[-1], backwards[0]]))
    return cycles
