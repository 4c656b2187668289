"""A recorded match in the terms that the replay viewer draws for every game."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from .match import ELIMINATION, TIME, Recording
from .scenario import Scenario

NEUTRAL = 2

# The colours of every picture. A unit has the colour at its side, and a tile the one at PALE plus its side.
PALETTE = ("#1f66b0", "#d1622b", "#8b93a1", "#b9d3ee", "#f3cdb6", "#c3c8d0", "#f6f5ef", "#ffffff", "#2e9b57", "#3a4150")
PALE, GROUND, WHITE, HEALTH, DARK = 3, 6, 7, 8, 9


class Piece(NamedTuple):
    side: int  # or NEUTRAL
    x: float
    y: float
    radius: float
    health: float | None = None  # the share of hit points left
    text: str = ""
    is_tile: bool = False  # a square of ground, such as a rock or a city, and not a unit
    name: str = ""  # of its kind, for the replay's key
    details: str = ""  # shown when it is pointed at


class Shot(NamedTuple):
    side: int
    x: float
    y: float
    to_x: float
    to_y: float


class Patch(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Scene(ABC):
    """A two-player game names a subclass as its `scene`."""

    ticks_per_second: float = 5
    ticks_per_picture: float = 1  # the least that is worth drawing

    def __init__(self, recording: Recording, scenario: Scenario | None = None) -> None:
        self.recording, self.world, self.scenario = recording, recording.world, scenario

    @abstractmethod
    def size(self) -> tuple[float, float]: ...

    def backdrop(self) -> Iterable[Piece]:
        """What never changes."""
        return ()

    @abstractmethod
    def pieces(self, frame: int, tick: float) -> Iterable[Piece]:
        """The board at `tick`, when `frame` is the first whose orders have not been given."""

    def shots(self, frame: int) -> Iterable[Shot]:
        """The blows that a frame's orders land."""
        return ()

    def fog(self, frame: int, side: int) -> Iterable[Patch]:
        """The ground that a side does not see."""
        return ()

    def ending(self, winner: int | None) -> str:
        """Why the match ended as it did, to follow "Blue won" or "It was a draw" and a colon."""
        ended = self.recording.final["ended"]
        if ended == TIME:
            return "time ran out" if winner is None else "it was ahead when time ran out"
        if ended == ELIMINATION:
            return "both sides fell together" if winner is None else "the other side was eliminated"
        return ""
