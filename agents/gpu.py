"""Which agents play on a GPU."""

from functools import cache

from ..sim.game import load_game
from ..sim.gpu.table import GpuTable, Roster
from ..sim.scenario import Scenario
from .agent import agents_of


def gpu_table(game: str, scenario: Scenario) -> GpuTable:
    return GpuTable(_roster(game), scenario.world())


@cache
def _roster(game: str) -> Roster:
    agents = [agent for agent in agents_of(game).values() if agent.gpu]
    return Roster(load_game(game), tuple(agent.decide for agent in agents), max(agent.memory for agent in agents))
