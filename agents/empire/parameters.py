"""The settings of the searching agents."""

from typing import Annotated, Literal

from pydantic import Field

from ...sim.empire.state import MAX_PIECES
from ..agent import Parameters

MAX_DEPTH = 12

Weight = Annotated[float, Field(ge=0, le=50)]
Radius = Annotated[int, Field(ge=0, le=6)]
Travel = Annotated[float, Field(ge=0, le=4)]
Commanders = Annotated[int, Field(ge=1, le=MAX_PIECES)]
Reach = Annotated[int, Field(ge=0, le=4)]


class HeuristicParameters(Parameters):
    """The defaults are the paper's."""

    near_target: Weight = 20
    """For each square that a piece is closer to its target."""
    cities: Weight = 10
    """For each city more than the enemy has."""
    strength: Weight = 8
    """For each point of strength more than the enemy has."""
    pieces: Weight = 5
    """For each piece more than the enemy has."""
    near_city: Weight = 1
    """For each square that a piece is closer to its closest city."""
    near_enemy: Weight = 1
    """For each square that a piece is closer to its closest enemy."""
    enemy_strength: Weight = 0.5
    """Against each point of the enemy's strength."""
    radius: Radius = 3
    """The general counts the pieces within this many squares of a possible target."""
    travel: Travel = 0
    """How many of those pieces the general gives up for a target that is one square closer."""
    commanders: Commanders = 1
    """The most groups, each with a target of its own."""
    reach: Reach = 1
    """How many squares a piece's influence spreads. A longer reach makes larger groups."""


class SearchParameters(HeuristicParameters):
    depth: int = Field(4, ge=1, le=MAX_DEPTH)
    """Turns to look ahead, counting both sides'."""
    remember: Literal["line", "move"] = "line"
    """What a piece keeps to once it has been searched: its whole line of play, or only its first move."""


HEURISTIC = HeuristicParameters.dtype()
SEARCH = SearchParameters.dtype()
