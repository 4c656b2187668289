"""The game `skirmish`: two squads fight on tiles until one is wiped out."""

from ...game import Atlas, Game
from ..routes import chart_all
from . import rules
from .scenario import SkirmishScenario

GAME = Game(
    name="skirmish",
    summary="Squads of up to 32 melee and ranged units on a tile map, after Wargus.",
    rules=rules,
    rules_version=1,
    scenario=SkirmishScenario,
    margin="situation value",
    default_scenarios=("7v7", "archer-ambush", "random"),
    default_agents=("attack-nearest", "attack-move", "focus-fire", "stand-ground", "random"),
    default_pairs=1000,
    atlas=Atlas(("charted", "ways"), chart_all),
)
