"""The one thing that the service asks of a game: the results of two agents on a scenario, for some seeds."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Player
from ...sim.errors import AgentError
from ...sim.match import Recording
from .fixture import Matchup


class Outcome(NamedTuple):
    results: NDArray[np.void]  # a RESULT for each seed
    reasons: dict[int, str]  # why the loser forfeited, by the index of the seed


class ForfeitError(Exception):
    """A match cannot be recorded, because the agent on `side` fails in it."""

    def __init__(self, side: int, reason: str) -> None:
        super().__init__(side, reason)
        self.side, self.reason = side, reason


class WithdrawnError(AgentError):
    """An agent hangs or ends its process in every match, so playing more of them would only take time."""

    def __init__(self, player: Player, reason: str) -> None:
        super().__init__(player, reason)
        self.player, self.reason = player, reason

    def __str__(self) -> str:
        return f"{str(self.player).rpartition('/')[2]} is withdrawn. {self.reason}"


class Engine(Protocol):
    """It is small and picklable, and goes to the workers with each batch."""

    def warm_up(self, matchup: Matchup) -> None:
        """Compile, load or start what the matchup needs on this machine. Raises if it cannot be played here."""

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        """A match for each seed. Its result depends on nothing but the matchup and the seed. Raises WithdrawnError."""

    def record(self, matchup: Matchup, seed: int) -> Recording:
        """One match, frame by frame. Raises ForfeitError."""
