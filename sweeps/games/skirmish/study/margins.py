"""Every variant's margins against the built-in agents, and their averages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np

from .....sim.grid.skirmish import GAME
from ....jobs.job import Job
from ....jobs.studies import play_fixtures
from ....play.entrants import entrant
from ....play.fixture import Entrant, Fixture, named_scenario
from ....specs.entries import AgentEntry
from ....stats.intervals import Estimate, mean_of
from ....stats.tally import Floats

BUILT_IN = ("attack-nearest", "attack-move")
# The thesis's "Attack K nearest" lists `k-lowest-hp`, where `tree`'s sequence of that name has `k-nearest`.
AS_WRITTEN = "attack-k-nearest-as-written"
SEQUENCES = {
    "focus-fire": "focus-fire",
    AS_WRITTEN: "keep-attacking-same+k-lowest-hp+remove-stand-ground",
    "ranged-assist": "ranged-assist",
}
RATINGS = [f"{rater} {backup}" for backup in ("children", "average") for rater in ("sum", "knn", "net")]
VARIANTS = [f"{rating} {rules}" for rating in RATINGS for rules in SEQUENCES]
# The thesis does not say how far its `average` variants look: these are `tree`'s default and the example in 5.2.2.
USUAL_LOOKAHEAD, LONG_LOOKAHEAD = 32, 150
CONTROLS = {rules: f"no-search {rules}" for rules in SEQUENCES}
FAIR, UNFAIR = ("7v7", "archer-ambush"), ("3v2", "captured")
SCENARIOS = ("1v1", *FAIR, *UNFAIR)
GROUPS = {"all": SCENARIOS, "fair": FAIR, "unfair": UNFAIR}


@dataclass(frozen=True)
class Samples:
    """Margins shaped [scenario, seed], with the range in which their mean must lie."""

    values: Floats
    least: float
    most: float

    def __add__(self, offset: float) -> Samples:
        return Samples(self.values + offset, self.least + offset, self.most + offset)

    def __neg__(self) -> Samples:
        return Samples(-self.values, -self.most, -self.least)

    def __sub__(self, other: Samples) -> Samples:
        return Samples(self.values - other.values, self.least - other.most, self.most - other.least)

    def mean(self) -> Estimate:
        return mean_of(self.values).within(self.least, self.most)


@dataclass(frozen=True)
class Margins:
    by_seed: dict[tuple[str, str, str], Floats]  # side 0's, by scenario and the agents on sides 0 and 1
    army_sizes: dict[str, list[int]]  # by scenario and side. No side wins by more than its number of units

    def samples(
        self,
        agents: Sequence[str],
        scenarios: Sequence[str],
        opponents: Sequence[str] = BUILT_IN,
        sides: Sequence[int] = (0, 1),
    ) -> Samples:
        """Agents, opponents and sides share their seeds, so they are averaged."""
        values = [
            np.mean(
                [
                    -self.by_seed[scenario, opponent, agent] if side else self.by_seed[scenario, agent, opponent]
                    for agent, opponent, side in product(agents, opponents, sides)
                ],
                axis=0,
            )
            for scenario in scenarios
        ]
        own = fmean(self.army_sizes[scenario][side] for scenario, side in product(scenarios, sides))
        enemy = fmean(self.army_sizes[scenario][1 - side] for scenario, side in product(scenarios, sides))
        return Samples(np.array(values), -enemy, own)


def variants_with(part: str) -> list[str]:
    return [variant for variant in VARIANTS if set(part.split()) <= set(variant.split())]


def play_variants(job: Job, pairs: int, seed: int) -> dict[int, Margins]:
    """By lookahead. The agents that do not look ahead play their matches once, for both."""
    places = [named_scenario(GAME, scenario) for scenario in SCENARIOS]
    fixtures = {
        lookahead: {
            (place.label, name0, name1): Fixture(place, first, second, seed, "study", swap_sides=False)
            for (name0, first), (name1, second) in product(_entrants(lookahead).items(), repeat=2)
            if name0 in BUILT_IN or name1 in BUILT_IN
            for place in places
        }
        for lookahead in (USUAL_LOOKAHEAD, LONG_LOOKAHEAD)
    }
    distinct = {fixture.series: fixture for some in fixtures.values() for fixture in some.values()}
    played = play_fixtures(job, distinct, pairs, "margin")
    army_sizes = {place.label: place.definition.world().army_size.tolist() for place in places}
    return {
        lookahead: Margins({key: played[fixture.series] for key, fixture in some.items()}, army_sizes)
        for lookahead, some in fixtures.items()
    }


def _entrants(lookahead: int) -> dict[str, Entrant]:
    entries = {name: AgentEntry(agent=name) for name in BUILT_IN}
    for variant in VARIANTS:
        rater, backup, rules = variant.split()
        label, params = variant, {"rater": rater, "backup": backup, "rules": SEQUENCES[rules]}
        if rater == "net":
            params["model"] = "paper"
        if backup == "average" and lookahead != USUAL_LOOKAHEAD:
            label, params["lookahead"] = f"{variant} {lookahead}", str(lookahead)
        entries[variant] = AgentEntry(name=label, agent="tree", params=params)
    for rules, control in CONTROLS.items():
        entries[control] = AgentEntry(name=control, agent="tree", params={"nodes": 1, "rules": SEQUENCES[rules]})
    return {name: entrant(GAME.name, entry) for name, entry in entries.items()}
