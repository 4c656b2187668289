"""The agents of `skirmish`."""

from ...sim.agent import Agent
from ..benchmark import match_benchmark
from ..envs.benchmark import env_benchmark
from ..policy import with_policy
from . import champion, naive_mcts, portfolio, raters, threat, tree
from .benchmarks import SEARCH_BENCHMARKS
from .foresight import rating_net
from .scripted import SCRIPTED, SCRIPTS
from .tree_parameters import TreeParameters

__all__ = ["AGENTS", "BENCHMARKS", "GAME", "rating_net"]

AGENTS = [
    *SCRIPTS,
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
        net_version=TreeParameters.net_version,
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
        version=2,
    ),
    Agent(
        "portfolio",
        "Portfolio Greedy Search: finds the best of a few scripts for one ready unit at a time.",
        portfolio.decide,
        portfolio.PortfolioParameters,
        memory=portfolio.MEMORY.itemsize,
        version=2,
        data=portfolio.PortfolioParameters.data,
        models=raters.KINDS["net"],
        slow=True,
    ),
    Agent(
        "naive-mcts",
        "NaiveMCTS: searches a tree of joint actions, which a bandit for each unit puts together.",
        naive_mcts.decide,
        naive_mcts.NaiveMctsParameters,
        memory=naive_mcts.MEMORY.itemsize,
        version=2,
        data=naive_mcts.NaiveMctsParameters.data,
        models=raters.KINDS["net"],
        slow=True,
    ),
]

GAME = with_policy(SCRIPTED.with_agents(AGENTS))

BENCHMARKS = [
    match_benchmark("skirmish", "skirmish", "7v7", "attack-nearest", "attack-nearest"),
    match_benchmark("skirmish-random", "skirmish", "random", "attack-nearest", "attack-nearest"),
    *SEARCH_BENCHMARKS,
    env_benchmark("env", "skirmish", "7v7", "attack-nearest"),
]
