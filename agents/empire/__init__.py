"""The agents of `empire`."""

from ...sim.agent import Agent
from ...sim.empire import GAME as RULES_ONLY
from ..benchmark import match_benchmark
from . import baselines, search
from .analysis import turn_benchmark
from .parameters import ChampionParameters, HeuristicParameters, SearchParameters

AGENTS = [
    Agent("random", "Each piece makes one of its five moves at random.", baselines.random),
    Agent(
        "greedy",
        "The general picks a target; then each piece in turn makes the move that the heuristic likes best.",
        baselines.greedy,
        HeuristicParameters,
        memory=baselines.GREEDY_MEMORY.itemsize,
    ),
    Agent(
        "hierarchical",
        "The general picks a target; then minimax searches the moves of one piece at a time.",
        search.hierarchical,
        SearchParameters,
        memory=search.PLAN.itemsize,
        slow=True,
    ),
    Agent(
        "champion",
        "Hierarchical search with several commanders and tuned weights.",
        search.hierarchical,
        ChampionParameters,
        memory=search.PLAN.itemsize,
        slow=True,
    ),
]

GAME = RULES_ONLY.with_agents(AGENTS)

BENCHMARKS = [
    turn_benchmark("empire", "4v4", "hierarchical(depth=8)"),
    match_benchmark("empire-greedy", "empire", "4v4", "greedy", "greedy"),
]
