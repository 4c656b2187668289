"""Pairings played on shared seeds, and the leaderboard read back from the log."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from ..sim.match import FORFEIT
from .batch import Fixture
from .match_log import MatchLog, Series, Span
from .schedule import Schedule
from .spec import Entrant, Venue
from .stats.leaderboard import Known, Leaderboard, rank
from .stats.tally import Matches, tally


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
        for venue in self.venues:
            for fixture in self.fixtures(venue):
                schedule.add(fixture, range(self.pairs))
        schedule.play_all()
        labels = sorted(entrant.label for entrant in self.entrants)
        numbers = {label: number for number, label in enumerate(labels)}
        tallies = (
            (venue.label, tally(partial(_blocks, schedule.log, self._series(venue), numbers), len(labels), self.pairs))
            for venue in self.venues
        )
        return rank(labels, tallies, Known())

    def closest_rivalry(self, ranked: Sequence[str]) -> list[Fixture]:
        """The fixtures of the first of the `ranked` labels against the next that it meets."""
        rival = next(label for label in ranked[1:] if meet(ranked[0], label, self.challengers))
        first, second = (
            next(one for one in self.entrants if one.label == label) for label in sorted([ranked[0], rival])
        )
        return [Fixture(venue, first, second, self.seed, self.purpose) for venue in self.venues]

    def _series(self, venue: Venue) -> set[Series]:
        return {fixture.series for fixture in self.fixtures(venue)}


def meet(first: str, second: str, challengers: Collection[str]) -> bool:
    return not challengers or (first in challengers) != (second in challengers)


def _blocks(log: MatchLog, wanted: set[Series], numbers: dict[str, int], window: range) -> Iterator[Matches]:
    def overlap(span: Span) -> range:
        inside = range(max(span.pairs.start, window.start), min(span.pairs.stop, window.stop))
        return inside if span.series in wanted else range(0)

    for part in log.parts:
        if not any(map(overlap, part.spans)):
            continue
        pieces = []
        for span, columns in part.read("score", "margin", "ticks", "ended"):
            if pairs := overlap(span):
                rows = slice(pairs.start - span.pairs.start, pairs.stop - span.pairs.start)
                agents = np.array([numbers[span.series.first], numbers[span.series.second or ""]])
                seats = np.tile(agents, len(pairs)), np.tile(agents[::-1], len(pairs))
                pair = np.arange(pairs.start, pairs.stop).repeat(2)
                pieces.append((*seats, pair, *(column[rows].ravel() for column in columns.values())))
        agent0, agent1, pair, score, margin, ticks, ended = map(np.concatenate, zip(*pieces, strict=True))
        yield Matches(agent0, agent1, score, pair, margin, ticks, ended == FORFEIT)
