"""The game `economy`: one player's build order, after Fayard's planner."""

import re
from pathlib import Path

from ..documents import Document
from ..game import Game
from ..kernel import Record
from ..notation import parse_call
from ..scenario import Scenario, standard_values
from . import rules
from .scenario import RACE_FILES, EconomyScenario

_TIMED = re.compile(rf"({'|'.join(RACE_FILES)})-(\d+)")


class EconomyGame(Game):
    def load_scenario(self, text: str) -> Scenario:
        """`terran-800` is short for `terran(seconds=800)`."""
        name, overrides = parse_call(text)
        if timed := _TIMED.fullmatch(name):
            race = Document(standard_values(RACE_FILES[timed[1]]), text)
            return self.scenario.read(race, {"seconds": timed[2], **overrides})
        return super().load_scenario(text)


def _worst_margin(world: Record, side: int) -> float:
    """What an empty build order achieves: no strength, or none of the wanted army."""
    return -2 * float(world.deadline / world.frames_per_second) if world.wanted_size else 0.0


GAME = EconomyGame(
    name="economy",
    summary="One player's build order, for the strongest army by a deadline, after StarCraft: Brood War.",
    rules=rules,
    rules_version=1,
    scenario=EconomyScenario,
    scenario_folder=Path(__file__).with_name("scenarios"),
    margin="army strength",
    worst_margin=_worst_margin,
    default_scenarios=("terran-450", "protoss-450", "zerg-450"),
    default_agents=("annealer", "paper-annealer"),
    default_pairs=10,
    players=1,
)
