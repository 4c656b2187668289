"""The settings of the searching agents."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from ...sim.agent import Parameters
from ...sim.empire.state import MAX_PIECES

MAX_DEPTH = 12

Weight = Annotated[float, Field(ge=0, le=50)]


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
    radius: int = Field(default=3, ge=0, le=6)
    """The general counts the pieces within this many squares of a possible target."""
    travel: float = Field(default=0, ge=0, le=4)
    """How many of those pieces the general gives up for a target that is one square closer."""
    commanders: int = Field(default=1, ge=1, le=MAX_PIECES)
    """The most groups, each with a target of its own."""
    reach: int = Field(default=1, ge=0, le=4)
    """How many squares a piece's influence spreads. A longer reach makes larger groups."""


class SearchParameters(HeuristicParameters):
    depth: int = Field(default=4, ge=1, le=MAX_DEPTH)
    """Turns to look ahead, counting both sides'."""
    remember: Literal["line", "move"] = "line"
    """What a piece keeps to once it has been searched: its whole line of play, or only its first move."""


# What `tiltyard sweep examples/empire-sweep.yaml` finds.
CHAMPION = {
    "near_target": 9,
    "cities": 9,
    "strength": 46,
    "pieces": 23,
    "near_city": 1.5,
    "near_enemy": 4,
    "enemy_strength": 5.5,
    "radius": 0,
    "travel": 3,
    "commanders": 4,
    "reach": 0,
}
_CHAMPION_FIELDS: dict[str, Any] = {
    name: (field.rebuild_annotation(), Field(CHAMPION[name], description=field.description))
    for name, field in HeuristicParameters.model_fields.items()
}
ChampionParameters = create_model(
    "ChampionParameters", __base__=SearchParameters, __module__=__name__, **_CHAMPION_FIELDS
)

HEURISTIC = HeuristicParameters.dtype()
SEARCH = SearchParameters.dtype()
