"""The agents of `battle`."""

from dataclasses import replace

from ...sim.agent import Agent
from ...sim.battle import GAME as RULES_ONLY
from ..benchmark import match_benchmark
from ..envs.benchmark import env_benchmark
from ..policy import with_policy
from . import adaptive, champion, formation, kite_line, nearest, opponents
from .models import shipped_models
from .sight import SIGHT

_SCRIPT_MEMORY = opponents.MEMORY.itemsize

AGENTS = [
    Agent("attack-nearest", "Each marine attacks the nearest enemy.", nearest.attack_nearest, memory=SIGHT.itemsize),
    Agent(
        "formation",
        "Marches in formations of a given shape and fights by a given rule.",
        formation.formation,
        formation.FormationParameters,
        memory=formation.MEMORY.itemsize,
        overlay=formation.slot_places,
    ),
    Agent(
        "adaptive",
        "Classifies the enemy just before contact and switches to the formation learned against that model.",
        adaptive.adaptive,
        memory=adaptive.MEMORY.itemsize,
        data=lambda _: shipped_models().pack(),
    ),
    Agent(
        "potential-field",
        "Each marine steps to the best nearby point of a field that peaks at the limit of range.",
        opponents.potential_field,
        memory=_SCRIPT_MEMORY,
    ),
    Agent(
        "squads",
        "Squads of ten fan out at the limit of range; the weaker ones go for thin spots.",
        opponents.squads,
        memory=_SCRIPT_MEMORY,
    ),
    Agent("line", "One long line, each marine level with its own enemy.", opponents.line, memory=_SCRIPT_MEMORY),
    Agent(
        "grid-advance",
        "Gathers on a grid, then advances on the enemy's weakest part.",
        opponents.grid_advance,
        memory=_SCRIPT_MEMORY,
    ),
    Agent("swarm", "One cluster that flows round the enemy.", opponents.swarm, memory=_SCRIPT_MEMORY),
    Agent(
        "kite-line",
        "A line that wraps round the enemy and backs out of range to reload.",
        kite_line.kite_line,
        kite_line.KiteLineParameters,
        memory=SIGHT.itemsize,
    ),
    Agent(
        "champion",
        "Each marine weighs the guns that cover each step against the shot that it offers.",
        champion.champion,
        champion.ChampionParameters,
        memory=champion.MEMORY.itemsize,
        version=2,
    ),
]
AGENTS = [replace(agent, gpu=True) for agent in AGENTS]

GAME = with_policy(RULES_ONLY.with_agents(AGENTS))

BENCHMARKS = [
    match_benchmark("battle", "battle", "50v50", "attack-nearest", "attack-nearest"),
    match_benchmark("formation", "battle", "50v50", "formation", "line"),
    env_benchmark("env-battle", "battle", "50v50", "attack-nearest"),
]
