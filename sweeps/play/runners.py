"""Match runners and bound agents in this process, kept for the next call."""

from functools import lru_cache

from ...agents.agent import Player, load_game
from ...sim.match import BoundAgent, MatchRunner
from .fixture import Matchup, NamedScenario


def runner_of(scenario: NamedScenario) -> MatchRunner:
    return _runner(scenario, scenario.definition.model_dump_json())


@lru_cache(maxsize=8)
def _runner(scenario: NamedScenario, content: str) -> MatchRunner:
    return load_game(scenario.game).runner(scenario.definition)


@lru_cache(maxsize=256)
def bound_agent(player: Player, instance: int = 0) -> BoundAgent:
    return player.bind()


def bind_both(matchup: Matchup) -> tuple[BoundAgent, BoundAgent]:
    """In self-play each side needs its own memory, so the second gets a separate instance."""
    first, second = matchup.players
    return bound_agent(first), bound_agent(second, instance=int(first == second))


def overlay_bytes(matchup: Matchup) -> int:
    """How much of the agents' memory a recording must keep for their overlays."""
    agents = [player.declaration for player in matchup.players if player.declaration]
    return max((agent.memory for agent in agents if agent.overlay and agent.overlay_reads_memory), default=0)
