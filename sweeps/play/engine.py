"""The one thing that the service asks of a game: the results of two agents on a scenario, for some seeds."""

import shlex
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ...agents.agent import Player
from ...sim.errors import AgentError, GameError
from ...sim.kernel import cache_root
from ...sim.match import Recording
from ..store.files import PINNED_FOLDER
from .fixture import Matchup


class Outcome(NamedTuple):
    results: NDArray[np.void]  # for each seed a RESULT, followed by the game's statistics
    reasons: dict[int, str]  # why the loser forfeited, by the index of the seed
    output: str = ""  # what the game printed in the first match
    restarts: tuple[str, ...] = ()  # how the game failed, each time that it had to be started again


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


class EngineError(GameError):
    """A user's game keeps failing in one match. `command` repeats that match, and names files within `folder`."""

    def __init__(self, reason: str, command: list[str]) -> None:
        super().__init__(reason, command)
        self.reason, self.command = reason, command
        self.folder: Path | None = None

    @classmethod
    def of(cls, matchup: Matchup, seed: int, timeout: float, reason: str) -> Self:
        agents = [str(player) for player in matchup.players[: 1 if matchup.is_solo else 2]]
        options = ["--game", matchup.scenario.game, "--scenario", matchup.scenario.written, "--seed", str(seed)]
        return cls(reason, ["tiltyard", "match", *options, "--timeout", f"{timeout:g}", "--", *agents])

    def __str__(self) -> str:
        folder = self.folder or cache_root()
        command = shlex.join(f"{folder}/{word}" if PINNED_FOLDER.match(word) else word for word in self.command)
        return f"the game keeps failing, which is no agent's loss.\n{self.reason}\nTo repeat the match: {command}"


class Engine(Protocol):
    """Plays one game's matches. An engine is small and picklable, and goes to the workers with each batch."""

    @property
    def cores(self) -> int:
        """How many a match needs."""

    @property
    def must_repeat(self) -> bool:
        """Whether it is a fault if the same seed gives another match."""

    def warm_up(self, matchup: Matchup) -> None:
        """Compile, load or start what the matchup needs on this machine. Raises if it cannot be played here."""

    def play(self, matchup: Matchup, seeds: NDArray[np.int64]) -> Outcome:
        """A match for each seed. Raises WithdrawnError or EngineError."""

    def play_one(self, matchup: Matchup, seed: int) -> Outcome:
        """One match, for a person to look into. Raises ForfeitError, with all that is known of the cause."""

    def record(self, matchup: Matchup, seed: int) -> Recording:
        """One match, frame by frame. Raises ForfeitError, or ReplayError if the game has no frames."""
