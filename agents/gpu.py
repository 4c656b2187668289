"""Which agents play on a GPU."""

from functools import cache

from ..sim.gpu.runner import GpuAgents, GpuRunner
from ..sim.scenario import Scenario
from .agent import load_game


def gpu_runner(game: str, scenario: Scenario) -> GpuRunner:
    return GpuRunner(_gpu_agents(game), scenario.world())


@cache
def _gpu_agents(game: str) -> GpuAgents:
    agents = [agent for agent in load_game(game).agents.values() if agent.gpu]
    return GpuAgents(load_game(game), tuple(agent.decide for agent in agents), max(agent.memory for agent in agents))
