"""Scenarios of `empire`: the recipe for a drawn start, or a position written out."""

from typing import Self

from pydantic import Field, model_validator

from ..documents import KeyedError
from ..kernel import Record
from ..match import new_record
from ..scenario import Scenario
from .diagram import read_diagram
from .state import MAX_CITIES, MAX_PIECES, WORLD

_DRAWING_KEYS = ("pieces", "cities", "min_strength", "max_strength")


class EmpireScenario(Scenario):
    turn_limit: int = Field(80, ge=1, le=10_000)
    """Turns of either side, after which the stronger side wins."""
    map: str | None = None
    pieces: int = Field(4, ge=1, le=MAX_PIECES)
    """Pieces of each side in a drawn start."""
    cities: int = Field(6, ge=0, le=MAX_CITIES)
    """Cities in a drawn start: an even number."""
    min_strength: int = Field(3, ge=1, le=99)
    """The least strength of a drawn piece."""
    max_strength: int = Field(6, ge=1, le=99)
    """The greatest strength of a drawn piece."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.map is not None and (given := [key for key in _DRAWING_KEYS if key in self.model_fields_set]):
            raise KeyedError("only a scenario without a `map` is drawn from this value.", given[0])
        if self.cities % 2:
            raise KeyedError(f"cities come in mirrored pairs: give an even number, not {self.cities}.", "cities")
        if self.min_strength > self.max_strength:
            raise KeyedError(f"{self.min_strength} is above max_strength, {self.max_strength}.", "min_strength")
        self.world()
        return self

    def world(self) -> Record:
        world = new_record(WORLD)
        world.turn_limit = self.turn_limit
        if self.map is not None:
            read_diagram(self.map, world.start, world)
            return world
        world.drawn, world.pieces, world.city_count = True, self.pieces, self.cities
        world.min_strength, world.max_strength = self.min_strength, self.max_strength
        return world
