"""What a set of parameters plays, and what its matches are worth."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...agents.agent import Player
from ...sim.errors import InputError, unknown
from ...sim.numerals import cell_number
from ..play.fixture import Entrant, Fixture, NamedScenario
from ..play.schedule import Schedule
from ..stats.tally import Floats
from ..store.match_log import MatchLog
from ..store.means import stem_and_sides

SCENARIO_PREFIX = "scenario."


class Aim(NamedTuple):
    """An objective other than fairness, written `NAME`, `-NAME` or `NAME=TARGET`."""

    statistic: str
    sign: int
    target: float | None

    @classmethod
    def read(cls, measure: str) -> Aim:
        name, has_target, target = (part.strip() for part in measure.partition("="))
        if has_target and name.startswith("-"):
            raise InputError("write NAME for the most, -NAME for the least, or NAME=40 for a target.")
        return cls(
            name.removeprefix("-"), -1 if name.startswith("-") else 1, cell_number(target) if has_target else None
        )


class UnmeasuredError(InputError):
    """No match of a candidate has a value for the objective."""


def value_name(measure: str) -> str:
    """What tables, plots and MLflow call the value that is maximised."""
    return "closeness" if "=" in measure else re.sub(r"[^\w -]", "_", measure)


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
    measure: str  # as it is written
    seed: int
    prefix: str = ""  # in front of each purpose, to keep several searches of one run apart
    is_solo: bool = True  # without opponents, whether the agent plays alone and not against itself

    @property
    def is_self_play(self) -> bool:
        return not self.opponents and (self.measure == "fairness" or not self.is_solo)

    @property
    def is_share(self) -> bool:
        """Whether its values lie between 0 and 1. A lone player's score need not."""
        return self.measure == "fairness" or (self.measure == "score" and bool(self.opponents))

    @property
    def target(self) -> float | None:
        """What the mean of `signed_samples` should be in each scenario. None if it should be as high as possible."""
        return 0.5 if self.measure == "fairness" else Aim.read(self.measure).target

    @property
    def matches_per_seed(self) -> int:
        return len(self.scenarios) * (2 * len(self.opponents) or 1)

    def candidate(self, title: str, params: Mapping[str, Any]) -> Candidate:
        overrides = {
            key.removeprefix(SCENARIO_PREFIX): params[key] for key in params if key.startswith(SCENARIO_PREFIX)
        }
        player = self.player.varied({key: params[key] for key in params if not key.startswith(SCENARIO_PREFIX)})
        scenarios = [scenario.varied(overrides) for scenario in self.scenarios]
        for scenario in scenarios:
            player.check(scenario.definition)
        return Candidate(Entrant(f"{title}: {player}", player), scenarios)

    def allowed_candidate(self, title: str, params: Mapping[str, Any]) -> Candidate | None:
        """None if the agent or a scenario refuses this combination of values."""
        try:
            return self.candidate(title, params)
        except InputError:
            return None

    def fixtures(self, candidate: Candidate, purpose: str) -> list[Fixture]:
        """By scenario, then by opponent."""
        self_play = self.is_self_play
        opponents: Sequence[Entrant | None] = [*self.opponents] or [candidate.entrant if self_play else None]
        return [
            Fixture(scenario, candidate.entrant, opponent, self.seed, self.prefix + purpose, swap_sides=not self_play)
            for scenario in candidate.scenarios
            for opponent in opponents
        ]

    def request(self, schedule: Schedule, candidate: Candidate, purpose: str, pairs: range) -> None:
        for fixture in self.fixtures(candidate, purpose):
            schedule.add(fixture, pairs)

    def forfeits(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range) -> float:
        """The share of the pairs in which the candidate forfeited, against the opponent where that is highest."""
        fixtures = [] if candidate.entrant.player.built_in else self.fixtures(candidate, purpose)
        by_fixture = (log.forfeited(one.series, pairs, by_first=not self.is_self_play).mean() for one in fixtures)
        return float(max(by_fixture, default=0))

    def is_withdrawn(self, schedule: Schedule, candidate: Candidate) -> bool:
        """Raises WithdrawnError if an opponent is, since nothing can be measured without it."""
        for opponent in self.opponents if schedule.withdrawn else ():
            if error := schedule.withdrawn.get(opponent.player):
                raise error
        return candidate.entrant.player in schedule.withdrawn

    def results(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range, column: str) -> Floats:
        """The candidate's score or margin, shaped [scenario, opponent, pair]."""
        means = [log.for_first(fixture.series, column, pairs) for fixture in self.fixtures(candidate, purpose)]
        return np.reshape(means, (len(self.scenarios), -1, len(pairs)))

    def signed_samples(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range) -> Floats:
        """The score or the statistic, shaped [scenario, pair]. Opponents share seeds, so are averaged."""
        if self.is_share:
            return np.asarray(self.results(log, candidate, purpose, pairs, "score").mean(axis=1))
        return np.asarray(self._amounts(log, candidate, purpose, pairs).mean(axis=1))

    def samples(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range) -> Floats:
        """Shaped [scenario, pair]; their mean is what the search maximises."""
        samples = self.signed_samples(log, candidate, purpose, pairs)
        if self.target is None:
            return samples
        if self.measure != "fairness":
            # Each scenario's mean is minus the distance of its statistic's mean from the target.
            misses = samples - self.target
            return np.asarray(np.where(misses.mean(axis=1, keepdims=True) > 0, -misses, misses))
        # Crashes on both sides must not pass for an even fight, so a forfeit counts as a win for the leading side.
        forfeited = np.array([log.forfeited(fixture.series, pairs) for fixture in self.fixtures(candidate, purpose)])
        leads = np.where(forfeited, 0, 2 * samples - 1)
        leader = np.where(leads.sum(axis=1, keepdims=True) > 0, 1, -1)
        # Each scenario's mean is 1 for an even fight and 0 for a foregone one.
        return np.where(forfeited, 0.0, 1 - leads * leader)

    def is_measured(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range) -> bool:
        try:
            self.samples(log, candidate, purpose, pairs)
        except UnmeasuredError:
            return False
        return True

    def _amounts(self, log: MatchLog, candidate: Candidate, purpose: str, pairs: range) -> Floats:
        aim, fixtures = Aim.read(self.measure), self.fixtures(candidate, purpose)
        if self.measure == "margin":  # a compiled game gives a forfeit its heaviest
            values = self.results(log, candidate, purpose, pairs, "margin")
        else:
            by_fixture = [log.statistic(fixture.series, aim.statistic, pairs) for fixture in fixtures]
            values = aim.sign * np.reshape(by_fixture, (len(self.scenarios), -1, len(pairs)))
        if (is_missing := np.isnan(values)).all():
            stems = [stem_and_sides(name, log.statistics)[0] for name in log.statistics]
            known = [*dict.fromkeys(["score", "fairness", "ticks", *stems])]
            raise UnmeasuredError(f"objective: no match has given it: {unknown('statistic', aim.statistic, known)}")
        if is_missing.any():  # a forfeit must not gain from having no value
            own = np.reshape([log.forfeited(one.series, pairs, by_first=True) for one in fixtures], values.shape)
            values = np.where(is_missing, np.where(own, np.nanmin(values), np.nanmean(values)), values)
        return values
