"""The game `empire`: two sides take turns to move all their pieces, and fight over cities."""

from ..game import Game
from . import rules
from .scenario import EmpireScenario

GAME = Game(
    name="empire",
    summary="Turn-based conquest on 10 x 10 squares, in which every piece moves each turn.",
    rules=rules,
    rules_version=1,
    scenario=EmpireScenario,
    margin="strength minus enemy strength",
    default_scenarios=("4v4",),
    default_agents=("random", "greedy", "hierarchical", "champion"),
    default_pairs=200,
)
