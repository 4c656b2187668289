"""The game `battle`: two armies of marines fight in continuous space."""

from ..game import Game
from . import rules
from .scenario import BattleScenario

GAME = Game(
    name="battle",
    summary="50 marines a side on an open field with wandering sheep, after ORTS.",
    rules=rules,
    rules_version=1,
    scenario=BattleScenario,
    margin="survivors minus enemy survivors",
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
)
