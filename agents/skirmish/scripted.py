"""The game with its scripts alone, on which the searching agents stand."""

from dataclasses import replace

from ...sim.agent import Agent
from ...sim.grid.skirmish import GAME as RULES_ONLY
from . import scripts, tactics
from .foresight import FORESIGHT

SCRIPTS = [
    Agent("attack-nearest", "Each unit attacks the nearest enemy.", scripts.attack_nearest, gpu=True),
    Agent(
        "attack-move",
        "Walks to the centre of the enemy, fighting whatever comes within reaction range.",
        scripts.attack_move,
        scripts.AttackMoveParameters,
        memory=scripts.ATTACK_MOVE_MEMORY.itemsize,
        gpu=True,
    ),
    Agent("stand-ground", "Never moves; strikes what is in range.", scripts.stand_ground, gpu=True),
    Agent(
        "focus-fire",
        "Strikes the weakest enemy in range, but none that is sure to die already.",
        scripts.focus_fire,
        memory=scripts.FOCUS_FIRE_MEMORY.itemsize,
        gpu=True,
    ),
    Agent("random", "Each unit stands, steps or strikes at random.", scripts.random, gpu=True),
    Agent(
        "tactics",
        "Lets the enemy walk into the first blow, and pulls wounded units back. It is champion's script.",
        tactics.decide,
        tactics.TacticsParameters,
        memory=tactics.TACTICS.itemsize,
    ),
    Agent(
        "kite",
        "Plays focus-fire, but a unit steps back from enemies of shorter range that are about to reach it.",
        scripts.kite,
        memory=scripts.FOCUS_FIRE_MEMORY.itemsize,
    ),
]

SCRIPTED = replace(RULES_ONLY, foresight=FORESIGHT).with_agents(SCRIPTS)
