"""Pairings played on shared seeds, and the leaderboard read back from the log."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, product
from typing import Self

import numpy as np

from ..sim.match import FORFEIT
from .batch import Fixture
from .match_log import MatchLog, Part, Series, Span
from .schedule import Schedule
from .spec import Entrant, Venue
from .stats.leaderboard import Known, Leaderboard, rank
from .stats.tally import Matches, Tally, tally

_WINDOW_MATCHES = 2**23  # about 50 MB of Parquet
_FEWEST_WINDOW_PAIRS = 64


@dataclass(frozen=True)
class RoundRobin:
    """Everyone against everyone or, given the labels of `challengers`, those against the rest."""

    entrants: Sequence[Entrant]
    venues: Sequence[Venue]
    pairs: int
    seed: int
    challengers: Collection[str] = ()
    purpose: str = "tournament"

    def fixtures(self, venue: Venue) -> Iterator[Fixture]:
        # Sorted, so that the order of the spec's list changes nothing in the log.
        for first, second in combinations(sorted(self.entrants, key=lambda entrant: entrant.label), 2):
            if meet(first.label, second.label, self.challengers):
                yield Fixture(venue, first, second, self.seed, self.purpose)

    def play(self, schedule: Schedule) -> Leaderboard:
        fixtures = [[*self.fixtures(venue)] for venue in self.venues]
        windows = _windows(self.pairs, pairings := len(fixtures[0]))
        for on_venue, window in product(fixtures, windows):
            for fixture in on_venue:
                schedule.add(fixture, window)
        schedule.play_all()
        labels = sorted(entrant.label for entrant in self.entrants)
        counts = (_Count.of(schedule.log, on_venue, labels, window) for on_venue, window in product(fixtures, windows))
        # Alone, the driver would take longer to count a large run than a cluster takes to play it.
        is_large = 2 * self.pairs * pairings * len(self.venues) > _WINDOW_MATCHES
        counted = schedule.pool.map(counts) if is_large else (count() for count in counts)
        return rank(labels, self._by_venue(counted, len(windows)), Known())

    def closest_rivalry(self, ranked: Sequence[str]) -> list[Fixture]:
        """The fixtures of the first of the `ranked` labels against the next that it meets."""
        rival = next(label for label in ranked[1:] if meet(ranked[0], label, self.challengers))
        first, second = (
            next(one for one in self.entrants if one.label == label) for label in sorted([ranked[0], rival])
        )
        return [Fixture(venue, first, second, self.seed, self.purpose) for venue in self.venues]

    def _by_venue(self, counted: Iterator[Tally], windows: int) -> Iterator[tuple[str, Tally]]:
        for venue, first in zip(self.venues, counted, strict=True):
            total = sum(islice(counted, windows - 1), first)
            yield venue.label, replace(total, copies=np.where(total.copies == self.pairs, total.copies, 0.0))


def meet(first: str, second: str, challengers: Collection[str]) -> bool:
    return not challengers or (first in challengers) != (second in challengers)


def _windows(pairs: int, pairings: int) -> list[range]:
    """Ranges of pairs that are played and counted apart. Their seeds are independent, so their tallies add up."""
    count = math.ceil(pairs / max(_WINDOW_MATCHES // (2 * pairings), _FEWEST_WINDOW_PAIRS))
    return [range(pairs * index // count, pairs * (index + 1) // count) for index in range(count)]


@dataclass(frozen=True)
class _Count:
    """The task of tallying one window of one scenario."""

    parts: Sequence[Part]
    wanted: set[Series]
    labels: Sequence[str]
    window: range

    @classmethod
    def of(cls, log: MatchLog, fixtures: Sequence[Fixture], labels: Sequence[str], window: range) -> Self:
        parts = {part.path: part for fixture in fixtures for part in log.parts_of(fixture.series, window)}
        return cls([*parts.values()], {fixture.series for fixture in fixtures}, labels, window)

    def __call__(self) -> Tally:
        return tally(self._blocks, len(self.labels), len(self.window))

    def _blocks(self, within: range) -> Iterator[Matches]:
        """Pairs are numbered from the window's start."""
        asked, numbers = self.window[within.start : within.stop], {label: n for n, label in enumerate(self.labels)}

        def overlap(span: Span) -> range:
            inside = range(max(span.pairs.start, asked.start), min(span.pairs.stop, asked.stop))
            return inside if span.series in self.wanted else range(0)

        for part in self.parts:
            if not any(map(overlap, part.spans)):
                continue
            pieces = []
            for span, columns in part.read("score", "margin", "ticks", "ended"):
                if pairs := overlap(span):
                    rows = slice(pairs.start - span.pairs.start, pairs.stop - span.pairs.start)
                    agents = np.array([numbers[span.series.first], numbers[span.series.second or ""]])
                    seats = np.tile(agents, len(pairs)), np.tile(agents[::-1], len(pairs))
                    pair = np.arange(pairs.start, pairs.stop).repeat(2) - self.window.start
                    pieces.append((*seats, pair, *(column[rows].ravel() for column in columns.values())))
            agent0, agent1, pair, score, margin, ticks, ended = map(np.concatenate, zip(*pieces, strict=True))
            yield Matches(agent0, agent1, score, pair, margin, ticks, ended == FORFEIT)
