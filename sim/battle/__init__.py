"""The game `battle`: two armies of marines fight in continuous space."""

from pathlib import Path

from ..game import Game, first_illegal_unit
from . import rules
from .encoding import ENCODING
from .foresight import FORESIGHT
from .scenario import BattleScenario
from .scene import BattleScene

GAME = Game(
    name="battle",
    summary="50 marines a side on an open field with wandering sheep, after ORTS.",
    rules=rules,
    rules_version=1,
    scenario=BattleScenario,
    scenario_folder=Path(__file__).with_name("scenarios"),
    margin="a side's surviving marines, less the enemy's",
    worst_margin=lambda world, side: -int(world.army_size[1 - side]),
    default_scenarios=("50v50",),
    default_agents=(
        "attack-nearest",
        "formation",
        "potential-field",
        "squads",
        "line",
        "grid-advance",
        "swarm",
        "kite-line",
    ),
    default_pairs=100,
    scene=BattleScene,
    describe_illegal=first_illegal_unit,
    encoding=ENCODING,
    foresight=FORESIGHT,
)
