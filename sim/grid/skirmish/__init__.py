"""The game `skirmish`: two squads fight on tiles until one is wiped out."""

from pathlib import Path

from ...game import Game, SharedScratch, first_illegal_unit
from ..routes import chart_all
from . import rules
from .encoding import ENCODING
from .scenario import SkirmishScenario
from .scene import SkirmishScene

GAME = Game(
    name="skirmish",
    summary="Squads of up to 32 melee and ranged units on a tile map, after Wargus.",
    rules=rules,
    rules_version=1,
    scenario=SkirmishScenario,
    scenario_folder=Path(__file__).with_name("scenarios"),
    margin="a side's surviving units times its share of hit points left, less the same for the enemy",
    worst_margin=lambda world, side: -int(world.max_units if world.drawn else world.army_size[1 - side]),
    default_scenarios=("7v7", "archer-ambush", "random"),
    default_agents=("attack-nearest", "attack-move", "focus-fire", "stand-ground", "random"),
    default_pairs=1000,
    scene=SkirmishScene,
    describe_illegal=first_illegal_unit,
    encoding=ENCODING,
    shared_scratch=SharedScratch(("charted", "ways"), chart_all),
)
