"""A rough leaderboard from the matches played so far."""

from collections.abc import Sequence

import numpy as np

from .leaderboard import Known, Leaderboard, rank
from .tally import Floats, Tally


def provisional_board(agents: Sequence[str], outcomes: Floats) -> Leaderboard | None:
    """`outcomes` is indexed [scenario, loss or draw or win for the first agent, first agent, second agent].

    The scenarios that a pairing has begun count equally, as they will at the end.
    """
    if not outcomes.any():
        return None
    games = outcomes.sum(axis=1, keepdims=True)
    inverse = np.divide(1, games, out=np.zeros_like(games), where=games > 0)
    begun = np.count_nonzero(games, axis=0)
    # A mean of the scenarios' shares is as exact as begun² / Σ(1 / games) matches.
    balanced = np.rint((outcomes * inverse).sum(axis=0) * begun / np.maximum(inverse.sum(axis=0), 1e-300))
    square, line = np.zeros((len(agents), len(agents))), np.zeros(len(agents))
    tally = Tally(balanced, balanced[2] + balanced[1] / 2, square, line, square, square, line, 0, square)
    return rank(agents, [("all", tally)], Known(pairs=False, margins=False, forfeits=False), with_nash=False)
