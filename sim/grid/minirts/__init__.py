"""The game `minirts`: two armies go for each other's headquarters along lanes, with or without fog of war."""

from ...game import Game
from . import rules
from .scenario import STANDARD_STRATEGIES, MiniScenario

GAME = Game(
    name="minirts",
    summary="23 units and a headquarters a side, on three lanes, with fog of war.",
    rules=rules,
    rules_version=1,
    scenario=MiniScenario,
    margin="situation value",
    default_scenarios=("fog", "open"),
    default_agents=(*STANDARD_STRATEGIES, "switcher", "counter"),
    default_pairs=100,
)
