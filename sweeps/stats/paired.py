"""The tally of a round-robin, in which all pairings play the same seeds from both sides.

A worker boils its batch down to `PairSums`, and the driver adds those up in any order. The result is what `tally`
gives for the same rows, at a tenth of the driver's time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .tally import Floats, Tally, exact


class PairSums(NamedTuple):
    """One pairing's matches on some seeds, from the first agent's view. `side` is the one that it played."""

    lead: Floats  # [pair]: its points less its opponent's
    margin: Floats  # [pair], over both sides
    totals: Floats  # [side, (losses, draws, wins, margin, its forfeits, its opponent's, score)]
    lowest: Floats  # [side, (score, margin, ticks)]
    highest: Floats


def pair_sums(score: Floats, margin: Floats, ticks: Any, is_forfeit: Any, sizes: Sequence[int]) -> list[PairSums]:
    """The arrays are shaped [pair, side]. They hold several stretches of pairs, whose `sizes` are given."""
    starts, score, margin = np.cumsum([0, *sizes[:-1]]), exact(score), exact(margin)
    lost, won = score < 0.5, score > 0.5
    counted = (lost, score == 0.5, won, margin, is_forfeit & ~won, is_forfeit & ~lost, score)
    totals = np.stack([np.add.reduceat(values, starts, dtype=float) for values in counted], axis=-1)
    lowest, highest = (
        np.stack([extreme.reduceat(values, starts) for values in (score, margin, ticks)], axis=-1)
        for extreme in (np.minimum, np.maximum)
    )
    leads = np.split(2 * (score[:, 0] + score[:, 1] - 1), starts[1:])
    margins = np.split(margin[:, 0] + margin[:, 1], starts[1:])
    return [*map(PairSums, leads, margins, totals, lowest, highest, strict=True)]


class SeedTotals:
    """Each agent's totals on each of some seeds of one scenario. All sums are exact, so their order does not matter."""

    def __init__(self, agents: int, pairs: int) -> None:
        self._leads, self._margins = np.zeros((2, agents, pairs))
        # These are indexed [first agent, second agent, …].
        self._totals, self._squared_leads = np.zeros((agents, agents, 2, 7)), np.zeros((agents, agents))
        self._lowest, self._highest = np.full((agents, agents, 2, 3), np.inf), np.full((agents, agents, 2, 3), -np.inf)

    def add(self, first: int, second: int, start: int, sums: PairSums) -> None:
        """`start` is the place of the first of the pairs among this object's seeds."""
        seeds, pairing = slice(start, start + len(sums.lead)), (first, second)
        for by_seed, values in ((self._leads, sums.lead), (self._margins, sums.margin)):
            by_seed[first, seeds] += values
            by_seed[second, seeds] -= values
        self._totals[pairing] += sums.totals
        self._squared_leads[pairing] += np.square(sums.lead).sum()
        np.minimum(self._lowest[pairing], sums.lowest, out=self._lowest[pairing])
        np.maximum(self._highest[pairing], sums.highest, out=self._highest[pairing])

    def tally(self) -> Tally:
        pairs = self._leads.shape[1]
        unbias = pairs / max(pairs - 1, 1)
        as_side0, as_side1 = self._totals.transpose(2, 3, 0, 1)
        losses, draws, wins, _, own_forfeits, others_forfeits, scores = as_side0 + as_side1
        leads = 2 * scores - (losses + draws + wins)
        points, margins = (totals - totals.mean(axis=1, keepdims=True) for totals in (self._leads / 2, self._margins))
        pairing_variance = unbias * np.maximum(self._squared_leads - leads**2 / pairs, 0) / 4
        # Equal scores alone show nothing, since the stronger agent may simply win every match.
        is_detailed = (np.isfinite(self._highest[..., 1]) | (self._highest[..., 2] > 0)).all(axis=2)
        is_alike = ((self._lowest == self._highest) | np.isnan(self._lowest)).all(axis=(2, 3))
        never_varies = is_alike & is_detailed & (own_forfeits + others_forfeits == 0)
        return Tally(
            outcomes=as_side0[:3] + as_side1[2::-1].transpose(0, 2, 1),
            scores=as_side0[6] + (as_side1[:3].sum(axis=0) - as_side1[6]).T,
            margins=as_side0[3] - as_side1[3].T,
            forfeits=own_forfeits.sum(axis=1) + others_forfeits.sum(axis=0),
            covariance=unbias * points @ points.T,
            pairing_variance=pairing_variance + pairing_variance.T,
            margin_variance=unbias * np.einsum("ij,ij->i", margins, margins),
            degrees_of_freedom=pairs - 1,
            repeated_pairs=np.where((never_varies | never_varies.T) & (pairs > 1), float(pairs), 0.0),
        )
