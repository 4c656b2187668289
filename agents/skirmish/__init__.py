"""The agents of `skirmish`."""

from ..agent import Agent
from ..benchmark import match_benchmark
from . import scripts

AGENTS = [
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
]

BENCHMARKS = [
    match_benchmark("skirmish", "skirmish", "7v7", "attack-nearest", "attack-nearest"),
    match_benchmark("skirmish-random", "skirmish", "random", "attack-nearest", "attack-nearest"),
]
