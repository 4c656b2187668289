"""Pairings played on shared seeds, and the leaderboard read back from the log."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from ...agents.agent import Player
from ..play.engine import WithdrawnError
from ..play.fixture import Entrant, Fixture, NamedScenario
from ..play.schedule import Schedule
from ..stats.leaderboard import Known, Leaderboard, rank
from .counting import Counting

# Is called often during play, with a function that works out the standings so far.
type Watcher = Callable[[Callable[[], Leaderboard | None]], None]


@dataclass(frozen=True)
class RoundRobin:
    """Everyone against everyone or, given the labels of `challengers`, those against the rest."""

    entrants: Sequence[Entrant]
    scenarios: Sequence[NamedScenario]
    pairs: int
    seed: int
    challengers: Collection[str] = ()
    purpose: str = "tournament"

    def fixtures(self, scenario: NamedScenario) -> Iterator[Fixture]:
        # Sorted, so that the order of the spec's list changes nothing in the log.
        for first, second in combinations(sorted(self.entrants, key=lambda entrant: entrant.label), 2):
            if meet(first.label, second.label, self.challengers):
                yield Fixture(scenario, first, second, self.seed, self.purpose)

    def play(self, schedule: Schedule, watcher: Watcher | None = None) -> Leaderboard:
        """Play what the log lacks, and rank the agents. One that is withdrawn is left out with all its matches."""
        labels = sorted(entrant.label for entrant in self.entrants)
        counting = Counting([[*self.fixtures(scenario)] for scenario in self.scenarios], labels, self.pairs)
        counting.count_stored(schedule.log)
        for fixture, pairs in counting.work(in_rounds=not schedule.use_gpus):
            schedule.add(fixture, pairs)
        schedule.wants_sums = True
        for played in schedule.play_with_progress("Playing", allow_withdrawals=True):
            for span, sums in zip(played.spans, played.sums, strict=True) if not schedule.withdrawn else ():
                counting.count(span, sums)
            if watcher:
                watcher(counting.so_far)
        schedule.wants_sums = False
        if schedule.withdrawn:
            return self._play_without(schedule, dict(schedule.withdrawn))
        tallies = zip((scenario.label for scenario in self.scenarios), counting.tallies(), strict=True)
        return rank(labels, tallies, Known())

    def _play_without(self, schedule: Schedule, withdrawn: Mapping[Player, WithdrawnError]) -> Leaderboard:
        rest = replace(self, entrants=[entrant for entrant in self.entrants if entrant.player not in withdrawn])
        if not any(rest.fixtures(self.scenarios[0])):
            raise next(iter(withdrawn.values()))
        board = rest.play(schedule)
        for entrant in sorted(self.entrants, key=lambda entrant: entrant.label):
            if error := withdrawn.get(entrant.player):
                board.withdrawn.append(entrant.label)
                board.notes.append(f"{entrant.label} is withdrawn, and none of its matches count. {error.reason}")
        return board

    def closest_rivalry(self, ranked: Sequence[str]) -> list[Fixture]:
        """The fixtures of the first of the `ranked` labels against the next that it meets."""
        return self.between(ranked[0], next(label for label in ranked[1:] if meet(ranked[0], label, self.challengers)))

    def between(self, *labels: str) -> list[Fixture]:
        first, second = (next(one for one in self.entrants if one.label == label) for label in sorted(labels))
        return [Fixture(scenario, first, second, self.seed, self.purpose) for scenario in self.scenarios]


def meet(first: str, second: str, challengers: Collection[str]) -> bool:
    return not challengers or (first in challengers) != (second in challengers)
