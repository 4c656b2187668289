"""What a set of parameters plays, and what its matches are worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ...agents.agent import Player
from ..batch import Fixture
from ..match_log import MatchLog
from ..schedule import Schedule
from ..spec import Entrant, Venue
from ..stats.tally import Floats

Measure: TypeAlias = Literal["score", "margin", "fairness"]
SCENARIO_PREFIX = "scenario."


@dataclass(frozen=True)
class Candidate:
    entrant: Entrant
    venues: Sequence[Venue]

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for candidates that play the same matches."""
        return self.entrant.player, *(venue.scenario.model_dump_json() for venue in self.venues)


@dataclass(frozen=True)
class Objective:
    player: Player  # with the values that the search starts from
    opponents: Sequence[Entrant]  # none in a one-player game, and none for fairness, which is self-play
    venues: Sequence[Venue]
    measure: Measure
    seed: int
    prefix: str = ""  # in front of each purpose, to keep several searches of one run apart

    def candidate(self, title: str, params: Mapping[str, Any]) -> Candidate:
        overrides = {
            key.removeprefix(SCENARIO_PREFIX): params[key] for key in params if key.startswith(SCENARIO_PREFIX)
        }
        player = self.player.varied({key: params[key] for key in params if not key.startswith(SCENARIO_PREFIX)})
        venues = [venue.varied(overrides) for venue in self.venues]
        for venue in venues:
            player.check(venue.scenario)
        return Candidate(Entrant(f"{title}: {player}", player), venues)

    def fixtures(self, candidate: Candidate, purpose: str) -> list[Fixture]:
        """By scenario, then by opponent."""
        self_play = self.measure == "fairness"
        opponents: Sequence[Entrant | None] = [*self.opponents] or [candidate.entrant if self_play else None]
        return [
            Fixture(venue, candidate.entrant, opponent, self.seed, self.prefix + purpose, swap_sides=not self_play)
            for venue in candidate.venues
            for opponent in opponents
        ]

    def request(self, schedule: Schedule, candidate: Candidate, purpose: str, pairs: range) -> None:
        for fixture in self.fixtures(candidate, purpose):
            schedule.add(fixture, pairs)

    def forfeits(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int) -> bool:
        fixtures = [] if candidate.entrant.player.built_in else self.fixtures(candidate, purpose)
        return any(log.first_forfeits(fixture.series, pairs) for fixture in fixtures)

    def results(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int, column: str) -> Floats:
        """The candidate's score or margin, shaped [scenario, opponent, pair]."""
        means = [log.for_first(fixture.series, column, pairs) for fixture in self.fixtures(candidate, purpose)]
        return np.reshape(means, (len(self.venues), -1, pairs))

    def samples(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int) -> Floats:
        """Shaped [scenario, pair]; their mean is what the search maximises. Opponents share seeds, so are averaged."""
        column = "margin" if self.measure == "margin" else "score"
        samples: Floats = self.results(log, candidate, purpose, pairs, column).mean(axis=1)
        if self.measure != "fairness":
            return samples
        # Signed so that each scenario's mean is 1 for an even fight and 0 for a foregone one.
        return 1 - (2 * samples - 1) * np.where(samples.mean(axis=1, keepdims=True) > 0.5, 1, -1)
