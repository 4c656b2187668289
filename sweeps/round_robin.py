"""Pairings played on shared seeds, and the leaderboard read back from the log."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from .batch import Fixture
from .counting import Counting
from .schedule import Schedule
from .spec import Entrant, Venue
from .stats.leaderboard import Known, Leaderboard, rank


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
        counting = Counting(
            schedule,
            [[*self.fixtures(venue)] for venue in self.venues],
            [one.label for one in self.entrants],
            self.pairs,
        )
        tallies = zip((venue.label for venue in self.venues), counting.play_and_count(), strict=True)
        return rank(counting.labels, tallies, Known())

    def closest_rivalry(self, ranked: Sequence[str]) -> list[Fixture]:
        """The fixtures of the first of the `ranked` labels against the next that it meets."""
        rival = next(label for label in ranked[1:] if meet(ranked[0], label, self.challengers))
        first, second = (
            next(one for one in self.entrants if one.label == label) for label in sorted([ranked[0], rival])
        )
        return [Fixture(venue, first, second, self.seed, self.purpose) for venue in self.venues]


def meet(first: str, second: str, challengers: Collection[str]) -> bool:
    return not challengers or (first in challengers) != (second in challengers)
