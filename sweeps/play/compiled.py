"""The engine of the games whose rules are compiled."""

import uuid
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...sim.match import Recording
from .engine import Outcome
from .fixture import Matchup
from .own.process import LOADING_SECONDS
from .own.referee import Referee
from .runners import bind_both, overlay_bytes, runner_of


@dataclass(frozen=True)
class CompiledEngine:
    """Built-in agents play in this process. A match with a user's agent goes to a referee."""

    timeout: float  # seconds for one decision of a user's agent
    loading_seconds: float = field(default_factory=lambda: LOADING_SECONDS)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # what a referee has learned holds for one job only

    def warm_up(self, matchup: Matchup) -> None:
        self.play(matchup, np.zeros(0, np.int64))

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        if all(player.built_in for player in matchup.players):
            return Outcome(runner_of(matchup.scenario).play(*bind_both(matchup), seeds), {})
        return _referee(self).play(matchup, seeds)

    def record(self, matchup: Matchup, seed: int) -> Recording:
        if all(player.built_in for player in matchup.players):
            return runner_of(matchup.scenario).record(*bind_both(matchup), seed, overlay_bytes(matchup))
        return _referee(self).record(matchup, seed)


@lru_cache(maxsize=4)
def _referee(engine: CompiledEngine) -> Referee:
    return Referee(engine.timeout, engine.loading_seconds)
