"""The game `minirts`: two armies go for each other's headquarters along lanes, with or without fog of war."""

from pathlib import Path

from ...game import Game, first_illegal_unit
from . import rules
from .encoding import ENCODING
from .foresight import FORESIGHT
from .scenario import STANDARD_STRATEGIES, MiniScenario
from .scene import MiniScene

GAME = Game(
    name="minirts",
    summary="23 units and a headquarters a side, on three lanes, with fog of war.",
    rules=rules,
    rules_version=1,
    scenario=MiniScenario,
    scenario_folder=Path(__file__).with_name("scenarios"),
    margin="a side's surviving units times its share of hit points left, less the same for the enemy",
    worst_margin=lambda world, side: -int(world.army_size[1 - side]),
    default_scenarios=("fog", "open"),
    default_agents=(*STANDARD_STRATEGIES, "switcher", "counter"),
    default_pairs=100,
    scene=MiniScene,
    describe_illegal=first_illegal_unit,
    encoding=ENCODING,
    foresight=FORESIGHT,
)
