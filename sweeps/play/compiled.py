"""The engine of the games whose rules are compiled."""

import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sim.match import Recording
from .engine import Outcome
from .fixture import Matchup
from .own.hosting import Work
from .own.process import LOADING_SECONDS, Context
from .own.referee import Referee
from .runners import bind_both, overlay_bytes, runner_of
from .threads import play_shared


@dataclass(frozen=True)
class CompiledEngine:
    """Built-in agents play in this process. A match with a user's agent or rules goes to a referee."""

    timeout: float  # seconds for one decision of a user's agent
    context: Context = field(default_factory=Context)
    loading_seconds: float = field(default_factory=lambda: LOADING_SECONDS)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # so that each job gets a new referee
    cores: int = 1
    must_repeat: bool = True

    def warm_up(self, matchup: Matchup) -> None:
        self.play(matchup, np.zeros(0, np.int64))

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        if all(player.built_in for player in matchup.players):
            return Outcome(play_shared(runner_of(matchup.scenario), *bind_both(matchup), seeds), {})
        return _referee(self).play(matchup, seeds)

    def play_one(self, matchup: Matchup, seed: int) -> Outcome:
        return Outcome(np.array([self.record(matchup, seed).final]), {})

    def record(self, matchup: Matchup, seed: int) -> Recording:
        if all(player.built_in for player in matchup.players):
            return runner_of(matchup.scenario).record(*bind_both(matchup), seed, overlay_bytes(matchup))
        return _referee(self).record(matchup, seed)

    def run(self, matchup: Matchup, work: Work) -> Any:
        """Do other work with the two agents, where their matches would be played. Raises ForfeitError."""
        if all(player.built_in for player in matchup.players):
            return work(runner_of(matchup.scenario), *bind_both(matchup), None)
        return _referee(self).run(matchup, work, 0).value


@lru_cache(maxsize=4)
def _referee(engine: CompiledEngine) -> Referee:
    return Referee(engine.timeout, engine.loading_seconds, engine.context)
