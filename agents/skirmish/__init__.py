"""The agents of `skirmish`."""

from ...sim.agent import Agent
from ...sim.grid.skirmish import GAME as RULES_ONLY
from ..benchmark import match_benchmark
from ..envs.benchmark import env_benchmark
from ..policy import with_policy
from . import champion, raters, scripts, threat, tree
from .benchmarks import SEARCH_BENCHMARKS
from .tree_parameters import TreeParameters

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
    Agent(
        "tree",
        "Searches a tree of joint actions, pruned by rules, against an enemy that stands still.",
        tree.decide,
        TreeParameters,
        memory=tree.SEARCH.itemsize,
        data=TreeParameters.data,
        models=(*raters.SHIPPED,),
        overlay=threat.threat_labels,
        overlay_reads_memory=False,
        slow=True,
    ),
    Agent(
        "champion",
        "Tries each unit's actions in rollouts against the script that fits the enemy best, judged by the net.",
        champion.decide,
        champion.ChampionParameters,
        memory=champion.MEMORY.itemsize,
        data=champion.ChampionParameters.data,
        models=("relational",),
        slow=True,
    ),
]

GAME = with_policy(RULES_ONLY.with_agents(AGENTS))

BENCHMARKS = [
    match_benchmark("skirmish", "skirmish", "7v7", "attack-nearest", "attack-nearest"),
    match_benchmark("skirmish-random", "skirmish", "random", "attack-nearest", "attack-nearest"),
    *SEARCH_BENCHMARKS,
    env_benchmark("env", "skirmish", "7v7", "attack-nearest"),
]
