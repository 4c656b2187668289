"""Every variant's margins against the built-in agents, and their averages."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from .....agents.skirmish.pruning import SEQUENCES
from .....sim.grid.skirmish import GAME
from ....jobs.job import Job
from ....jobs.studies import play_fixtures
from ....play.entrants import entrant
from ....play.fixture import Fixture, named_scenario
from ....specs.entries import AgentEntry
from ....stats.tally import Floats

BUILT_IN = ("attack-nearest", "attack-move")
RATINGS = [f"{rater} {backup}" for backup in ("children", "average") for rater in ("sum", "knn", "net")]
VARIANTS = [f"{rating} {rules}" for rating in RATINGS for rules in SEQUENCES]
FAIR, UNFAIR = ("7v7", "archer-ambush"), ("3v2", "captured")
SCENARIOS = ("1v1", *FAIR, *UNFAIR)
GROUPS = {"all": SCENARIOS, "fair": FAIR, "unfair": UNFAIR}


@dataclass(frozen=True)
class Margins:
    by_seed: dict[tuple[str, str, str], Floats]  # side 0's, by scenario and the agents on sides 0 and 1

    def samples(
        self,
        agents: Sequence[str],
        scenarios: Sequence[str],
        opponents: Sequence[str] = BUILT_IN,
        sides: Sequence[int] = (0, 1),
    ) -> Floats:
        """Shaped [scenario, seed]. Agents, opponents and sides share their seeds, so they are averaged."""
        return np.array(
            [
                np.mean(
                    [
                        -self.by_seed[scenario, opponent, agent] if side else self.by_seed[scenario, agent, opponent]
                        for agent, opponent, side in product(agents, opponents, sides)
                    ],
                    axis=0,
                )
                for scenario in scenarios
            ]
        )


def variants_with(part: str) -> list[str]:
    return [variant for variant in VARIANTS if set(part.split()) <= set(variant.split())]


def play_variants(job: Job, pairs: int, seed: int) -> Margins:
    entrants = {name: entrant(GAME.name, name) for name in BUILT_IN}
    for variant in VARIANTS:
        params = dict(zip(("rater", "backup", "rules"), variant.split(), strict=True))
        params |= {"model": "paper"} if params["rater"] == "net" else {}
        entrants[variant] = entrant(GAME.name, AgentEntry(name=variant, agent="tree", params=params))
    fixtures = {
        (place.label, first, second): Fixture(place, entrants[first], entrants[second], seed, "study", swap_sides=False)
        for place in (named_scenario(GAME, scenario) for scenario in SCENARIOS)
        for first, second in product(entrants, repeat=2)
        if first in BUILT_IN or second in BUILT_IN
    }
    return Margins(play_fixtures(job, fixtures, pairs, "margin"))
