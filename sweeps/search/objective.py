"""What a set of parameters plays, and what its matches are worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.agent import Player
from ..play.fixture import Entrant, Fixture, NamedScenario
from ..play.schedule import Schedule
from ..specs.jobs import Measure
from ..stats.tally import Floats
from ..store.match_log import MatchLog

SCENARIO_PREFIX = "scenario."


@dataclass(frozen=True)
class Candidate:
    entrant: Entrant
    scenarios: Sequence[NamedScenario]

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for candidates that play the same matches."""
        return self.entrant.player, *(scenario.definition.model_dump_json() for scenario in self.scenarios)


@dataclass(frozen=True)
class Objective:
    player: Player  # with the values that the search starts from
    opponents: Sequence[Entrant]  # none in a one-player game, and none for fairness, which is self-play
    scenarios: Sequence[NamedScenario]
    measure: Measure
    seed: int
    prefix: str = ""  # in front of each purpose, to keep several searches of one run apart

    def candidate(self, title: str, params: Mapping[str, Any]) -> Candidate:
        overrides = {
            key.removeprefix(SCENARIO_PREFIX): params[key] for key in params if key.startswith(SCENARIO_PREFIX)
        }
        player = self.player.varied({key: params[key] for key in params if not key.startswith(SCENARIO_PREFIX)})
        scenarios = [scenario.varied(overrides) for scenario in self.scenarios]
        for scenario in scenarios:
            player.check(scenario.definition)
        return Candidate(Entrant(f"{title}: {player}", player), scenarios)

    def fixtures(self, candidate: Candidate, purpose: str) -> list[Fixture]:
        """By scenario, then by opponent."""
        self_play = self.measure == "fairness"
        opponents: Sequence[Entrant | None] = [*self.opponents] or [candidate.entrant if self_play else None]
        return [
            Fixture(scenario, candidate.entrant, opponent, self.seed, self.prefix + purpose, swap_sides=not self_play)
            for scenario in candidate.scenarios
            for opponent in opponents
        ]

    def request(self, schedule: Schedule, candidate: Candidate, purpose: str, pairs: range) -> None:
        for fixture in self.fixtures(candidate, purpose):
            schedule.add(fixture, pairs)

    def forfeits(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int) -> bool:
        fixtures = [] if candidate.entrant.player.built_in else self.fixtures(candidate, purpose)
        return any(log.forfeited(fixture.series, pairs, by_first=True).any() for fixture in fixtures)

    def is_withdrawn(self, schedule: Schedule, candidate: Candidate) -> bool:
        """Raises WithdrawnError if an opponent is, since nothing can be measured without it."""
        for opponent in self.opponents if schedule.withdrawn else ():
            if error := schedule.withdrawn.get(opponent.player):
                raise error
        return candidate.entrant.player in schedule.withdrawn

    def results(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int, column: str) -> Floats:
        """The candidate's score or margin, shaped [scenario, opponent, pair]."""
        means = [log.for_first(fixture.series, column, pairs) for fixture in self.fixtures(candidate, purpose)]
        return np.reshape(means, (len(self.scenarios), -1, pairs))

    def samples(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: int) -> Floats:
        """Shaped [scenario, pair]; their mean is what the search maximises. Opponents share seeds, so are averaged."""
        column = "margin" if self.measure == "margin" else "score"
        samples: Floats = self.results(log, candidate, purpose, pairs, column).mean(axis=1)
        if self.measure != "fairness":
            return samples
        # Crashes on both sides must not pass for an even fight, so a forfeit counts as a win for the leading side.
        forfeited = np.array([log.forfeited(fixture.series, pairs) for fixture in self.fixtures(candidate, purpose)])
        leads = np.where(forfeited, 0, 2 * samples - 1)
        leader = np.where(leads.sum(axis=1, keepdims=True) > 0, 1, -1)
        # Each scenario's mean is 1 for an even fight and 0 for a foregone one.
        return np.where(forfeited, 0.0, 1 - leads * leader)
