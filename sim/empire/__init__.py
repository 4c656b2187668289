"""The game `empire`: two sides take turns to move all their pieces, and fight over cities."""

from pathlib import Path

from ..game import Game, first_illegal_unit
from ..kernel import Record
from . import rules
from .scenario import EmpireScenario
from .scene import EmpireScene


def _worst_margin(world: Record, side: int) -> float:
    """The side has nothing left, and each enemy piece is unhurt and has grown by one for every city."""
    strengths = [world.max_strength] * world.pieces if world.drawn else world.start.strength[1 - side].tolist()
    return -float(sum(strength + world.city_count for strength in strengths if strength))


GAME = Game(
    name="empire",
    summary="Turn-based conquest on 10 x 10 squares, in which every piece moves each turn.",
    rules=rules,
    rules_version=1,
    scenario=EmpireScenario,
    scenario_folder=Path(__file__).with_name("scenarios"),
    margin="the total strength of a side's pieces, less the enemy's",
    worst_margin=_worst_margin,
    default_scenarios=("4v4",),
    default_agents=("random", "greedy", "hierarchical", "champion"),
    default_pairs=200,
    scene=EmpireScene,
    describe_illegal=first_illegal_unit,
)
