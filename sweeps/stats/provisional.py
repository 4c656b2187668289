"""A rough leaderboard from the matches played so far."""

from collections.abc import Sequence

import numpy as np

from .leaderboard import Known, Leaderboard, rank
from .ratings import fit_ratings
from .tally import Floats, Tally

MOST_SHOWN = 30  # agents. A larger page would take the job's time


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
    ratings = fit_ratings(_tally(balanced), prior=1, paired=False)
    has_played = (balanced + balanced.transpose(0, 2, 1)).any(axis=(0, 1))
    is_shown = np.isin(np.arange(len(agents)), np.argsort(np.where(has_played, -ratings.elo, np.inf))[:MOST_SHOWN])
    shown = balanced * np.outer(is_shown, is_shown)
    known = Known(pairs=False, margins=False, forfeits=False)
    return rank(agents, [("all", _tally(shown))], known, ratings=ratings, with_nash=False) if shown.any() else None


def _tally(outcomes: Floats) -> Tally:
    square, line = np.zeros(outcomes.shape[1:]), np.zeros(outcomes.shape[1])
    return Tally(outcomes, outcomes[2] + outcomes[1] / 2, square, line, square, square, line, 0, square)
