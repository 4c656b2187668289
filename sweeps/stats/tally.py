"""Matches boiled down to sums, in memory that follows the number of pairings.

Matches on one seed are not independent: the two of a pair share their dice, and all pairings share the start.
So the variances here take a seed as the unit, and sum everything played on it before squaring.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

_WINDOW_VALUES = 2**19
_BLOCK_ROWS = 2**16  # tallied at a time, which bounds the memory that this takes
_SORTED_BLOCKS = 4  # how many blocks' rows are picked out of a table and sorted at a time
_WIDE = {"i": np.int64, "u": np.int64, "f": np.float64, "b": np.bool_}
_GRAIN = 2.0**24


@dataclass(frozen=True)
class Matches:
    """Rows of one scenario. Agents are numbered, and both matches of a pair are in the same block.

    A whole table may have narrower types than these, to save memory. The blocks that are tallied have not.
    """

    agent0: Ints
    agent1: Ints
    score: Floats
    pair: Ints | None = None  # without it, the games count as independent
    margin: Floats | None = None
    ticks: Floats | None = None
    forfeit: NDArray[np.bool_] | None = None
    games: Floats | None = None  # how many games a row stands for

    def select(self, rows: Ints) -> Matches:
        columns: list[Any] = [None if column is None else column[rows] for column in vars(self).values()]
        return Matches(*columns)

    def widened(self) -> Matches:
        columns: list[Any] = [
            column if column is None else column.astype(_WIDE[column.dtype.kind]) for column in vars(self).values()
        ]
        return Matches(*columns)


@dataclass(frozen=True)
class Tally:
    """Square arrays are indexed [agent on side 0, agent on side 1], or are symmetric."""

    outcomes: Floats  # [loss, draw or win for side 0][side 0][side 1]
    scores: Floats  # side 0's in all. A match that it wins may give it less than 1
    margins: Floats
    forfeits: Floats
    covariance: Floats  # of the agents' total points
    pairing_variance: Floats  # of one agent's points against another
    margin_variance: Floats  # of each agent's total margin
    degrees_of_freedom: int
    repeated_pairs: Floats  # for a pairing whose every seed gave the same matches, the number of pairs; else 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def games(self) -> Floats:
        by_side: Floats = self.outcomes.sum(axis=0)
        return by_side + by_side.T

    @property
    def points_by_side(self) -> tuple[Floats, Floats]:
        """The row agent's points against the column agent, won on side 0 and on side 1."""
        return self.scores, (self.outcomes.sum(axis=0) - self.scores).T

    @property
    def points(self) -> Floats:
        on_side0, on_side1 = self.points_by_side
        return on_side0 + on_side1

    @property
    def unseen_pairs(self) -> Floats:
        """What `score_interval` adds for each pairing: one pair, or enough to count repeated pairs as one."""
        return np.maximum(self.repeated_pairs, 1) ** 2


def laplacian(weights: Floats) -> Floats:
    """From the variances of independent pairings' points to the covariance of the agents' totals."""
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def exact(values: Any) -> Floats:
    """On a grid coarse enough that sums round nothing, and so do not depend on how the matches were batched."""
    return np.asarray(np.rint(values * _GRAIN) / _GRAIN)


def tally(blocks: Callable[[range], Iterable[Matches]], agents: int, pairs: int) -> Tally:
    """Read one scenario twice: for the means, then for the spread about them. `blocks` gives a range of pairs."""
    cells = _Cells(agents)
    for block in blocks(range(pairs)):
        cells.count(block)
    covariance, margin_variance = np.zeros((agents, agents)), np.zeros(agents)
    is_paired, window = True, max(_WINDOW_VALUES // agents, 1)
    for start in range(0, pairs, window):
        by_seed = np.zeros((2, min(window, pairs - start) * agents))
        for block in blocks(range(start, min(start + window, pairs))):
            residuals = cells.spread(block)
            if block.pair is None:
                is_paired = False
                margin_variance += cells.both_ways(cells.sum(block, residuals[1] ** 2)).sum(axis=1)
                continue
            for totals, values in zip(by_seed, residuals, strict=True):
                np.add.at(totals, (block.pair - start) * agents + block.agent0, values)
                np.subtract.at(totals, (block.pair - start) * agents + block.agent1, values)
        points, margins = by_seed.reshape(2, -1, agents)
        covariance += points.T @ points
        margin_variance += np.square(margins, out=margins).sum(axis=0)
    if not is_paired:
        covariance = laplacian(cells.both_ways(cells.pairing_variance))
    return cells.finish(covariance, margin_variance)


def rows_in_blocks(is_chosen: NDArray[np.bool_]) -> Iterator[Ints]:
    for start in range(0, len(is_chosen), _BLOCK_ROWS):
        yield start + np.flatnonzero(is_chosen[start : start + _BLOCK_ROWS])


def tally_rows(matches: Matches, rows: Ints, agents: int) -> Tally:
    """Of some rows of matches that are in memory."""
    return _tally_in_place(matches.select(rows), np.ones(len(rows), bool), agents)


def tally_where(matches: Matches, is_chosen: NDArray[np.bool_], agents: int) -> Tally:
    """As `tally_rows`, for a large table: most of it is never copied, nor sorted all at once."""
    if np.count_nonzero(is_chosen) <= len(is_chosen) // 4:
        return tally_rows(matches, np.flatnonzero(is_chosen), agents)
    return _tally_in_place(matches, is_chosen, agents)


def _tally_in_place(matches: Matches, is_chosen: NDArray[np.bool_], agents: int) -> Tally:
    if (pair := matches.pair) is None:
        return tally(lambda _: (matches.select(rows).widened() for rows in rows_in_blocks(is_chosen)), agents, 1)
    distinct = _distinct(np.concatenate([_distinct(pair[rows]) for rows in rows_in_blocks(is_chosen)]))
    step = max(_BLOCK_ROWS * len(distinct) // int(np.count_nonzero(is_chosen)), 1)

    def blocks(pairs: range) -> Iterator[Matches]:
        for first in pairs[:: step * _SORTED_BLOCKS]:
            own = distinct[first : min(first + step * _SORTED_BLOCKS, pairs.stop)]
            rows = np.concatenate([*_rows_within(pair, is_chosen, own[0], own[-1])])
            rows = rows[np.argsort(pair[rows], kind="stable")]
            numbers = first + np.searchsorted(own, pair[rows])
            cuts = np.searchsorted(numbers, range(first + step, first + len(own), step))
            for block, in_block in zip(np.split(rows, cuts), np.split(numbers, cuts), strict=True):
                yield replace(matches.select(block), pair=in_block).widened()

    return tally(blocks, agents, len(distinct))


def _distinct(values: Ints) -> Ints:
    """`np.unique` without its copies. It sorts `values`."""
    values.sort()
    is_new = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:])
    return values[is_new]


def _rows_within(values: Ints, is_chosen: NDArray[np.bool_], least: int, most: int) -> Iterator[Ints]:
    for start in range(0, len(values), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        yield start + np.flatnonzero(is_chosen[block] & (values[block] >= least) & (values[block] <= most))


class _Cells:
    """Sums for each (agent on side 0, agent on side 1), kept flat."""

    def __init__(self, agents: int) -> None:
        self.agents, size = agents, agents * agents
        self.outcomes, self.totals = np.zeros((3, size)), np.zeros((3, size))
        self.games, self.pairing_variance, self.variety = np.zeros((3, size))
        self.forfeits = np.zeros(agents)

    def both_ways(self, flat: Floats) -> Floats:
        square = flat.reshape(self.agents, self.agents)
        return square + square.T

    def sum(self, block: Matches, values: Any) -> Any:
        weights = values if block.games is None else values * block.games
        return np.bincount(block.agent0 * self.agents + block.agent1, weights, self.agents**2)

    @staticmethod
    def _measures(block: Matches) -> list[Floats]:
        nothing = np.zeros(len(block.score))
        margin = nothing if block.margin is None else exact(block.margin)
        return [block.score, margin, nothing if block.ticks is None else block.ticks]

    def count(self, block: Matches) -> None:
        for outcome in range(3):
            self.outcomes[outcome] += self.sum(block, np.sign(block.score - 0.5) == outcome - 1)
        self.games = self.outcomes.sum(axis=0)
        self.totals += [self.sum(block, values) for values in self._measures(block)]
        if block.forfeit is not None:
            for agent, lost in ((block.agent0, block.score < 1), (block.agent1, block.score > 0)):
                self.forfeits += np.bincount(agent[block.forfeit & lost], minlength=self.agents)

    def spread(self, block: Matches) -> tuple[Floats, Floats]:
        """Add the block's scatter, and return its scores and margins less their cells' means."""
        cell = block.agent0 * self.agents + block.agent1
        games = self.games[cell]
        unbias = np.sqrt(games / np.maximum(games - 1, 1))
        score, margin, ticks = (
            (values - totals[cell] / games) * unbias
            for values, totals in zip(self._measures(block), self.totals, strict=True)
        )
        differs = (score != 0) | (margin != 0) | (ticks != 0) | (block.ticks is None)
        self.variety += self.sum(block, differs if block.forfeit is None else differs | block.forfeit)
        if block.pair is None:
            self.pairing_variance += self.sum(block, score**2)
        else:
            swapped = block.agent0 > block.agent1
            pairing = np.where(swapped, block.agent1 * self.agents + block.agent0, cell)
            keys, pair_of_row = np.unique(block.pair * self.agents**2 + pairing, return_inverse=True)
            pair_totals = np.bincount(pair_of_row, np.where(swapped, -score, score))
            self.pairing_variance += np.bincount(keys % self.agents**2, pair_totals**2, self.agents**2)
        return score, margin

    def finish(self, covariance: Floats, margin_variance: Floats) -> Tally:
        square = (self.agents, self.agents)
        pairs = self.both_ways(self.games) / 2
        return Tally(
            outcomes=self.outcomes.reshape(3, *square),
            scores=self.totals[0].reshape(square),
            margins=self.totals[1].reshape(square),
            forfeits=self.forfeits,
            covariance=covariance,
            pairing_variance=self.both_ways(self.pairing_variance),
            margin_variance=margin_variance,
            degrees_of_freedom=max(int(self.games.max()) - 1, 0),
            repeated_pairs=np.where((self.both_ways(self.variety) == 0) & (pairs > 1), pairs, 0.0),
        )
