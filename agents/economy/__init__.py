"""The agents of `economy`."""

from ...sim.agent import Agent
from ...sim.economy import GAME as RULES_ONLY
from ..benchmark import Benchmark
from .annealing import AnnealerParameters, annealer
from .benchmark import prepare_evaluations
from .paper import PaperParameters, paper_annealer
from .search import SEARCH

AGENTS = [
    Agent(
        "annealer",
        "Simulated annealing from drafted orders, with moves that insert, delete, replace, swap and shift actions.",
        annealer,
        AnnealerParameters,
        memory=SEARCH.itemsize,
        slow=True,
    ),
    Agent(
        "paper-annealer",
        "Fayard's annealer, with the settings of the paper.",
        paper_annealer,
        PaperParameters,
        memory=SEARCH.itemsize,
        slow=True,
    ),
]

GAME = RULES_ONLY.with_agents(AGENTS)

BENCHMARKS = [Benchmark("economy", "a dragoon order of 28 actions, evaluated from its start", prepare_evaluations)]
