"""Skirmish scenarios: unit types, and either a text map or the recipe for a drawn one."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from ...documents import KeyedError
from ...kernel import Record
from ...match import new_record
from ..armies import SIDES, Amount, ArmyScenario, Cycles, Fighter
from ..setup import home_width
from ..state import MAX_SIZE, MAX_UNITS, WORLD
from .counts import with_counts

_DRAWING_KEYS = ("width", "height", "rocks", "min_units", "max_units", "shares")


class UnitType(Fighter):
    piercing: Amount
    reaction: int = Field(ge=0, le=2 * MAX_SIZE)
    priority: int = Field(ge=0, le=255)
    count: int | None = Field(None, ge=0, le=MAX_UNITS)
    """How many of the type an army has, in place of the number on the map."""


class SkirmishScenario(ArmyScenario[UnitType]):
    standard_units = Path(__file__).with_name("units.yaml")

    time_limit: Cycles = 3600
    """Cycles until a draw; 30 make a second."""
    map: str | None = None
    width: int = Field(20, ge=4, le=MAX_SIZE)
    """Columns of a drawn map."""
    height: int = Field(14, ge=1, le=MAX_SIZE)
    """Lines of a drawn map."""
    rocks: float = Field(0.1, ge=0, le=0.4)
    """Rocks thrown on a drawn map, as a share of its tiles."""
    min_units: int = Field(4, ge=1, le=MAX_UNITS)
    """The smallest drawn army."""
    max_units: int = Field(10, ge=1, le=MAX_UNITS)
    """The largest drawn army."""
    shares: dict[str, Amount] = {}

    def overridable(self) -> dict[str, Any]:
        left_out = () if self.map is None else _DRAWING_KEYS
        return {key: value for key, value in super().overridable().items() if not key.startswith(left_out)}

    def value_of(self, key: str) -> Any:
        *path, last = self.locate(key, {})
        if last == "count" and self.map and len(path) == 2:
            side = "side1" if path[0] == "side1" else "side0"
            if kind := getattr(self, side).get(path[1]):
                return self.map.count(_symbol(kind, side)) if kind.count is None else kind.count
        return super().value_of(key)

    @property
    def _counts(self) -> dict[str, int]:
        kinds = [(side, kind) for side in SIDES for kind in getattr(self, side).values()]
        return {_symbol(kind, side): kind.count for side, kind in kinds if kind.count is not None}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.map is None and self._counts:
            raise KeyedError("a `count` needs a map. Drawn armies follow min_units, max_units and shares.", "map")
        if self.map is None:
            self._check_recipe()
        elif given := [key for key in _DRAWING_KEYS if key in self.model_fields_set]:
            raise KeyedError("only a scenario without a `map` is drawn from this value.", given[0])
        self.world()
        return self

    def _check_recipe(self) -> None:
        if not any(self.shares.values()):
            raise KeyedError("give a `map`, or `shares` of unit types from which to draw the armies.", "map")
        if self.min_units > self.max_units:
            raise KeyedError(f"{self.min_units} is above max_units, {self.max_units}.", "min_units")
        room = home_width.py_func(self.width) * self.height  # type: ignore[attr-defined]
        if self.max_units > room:
            raise KeyedError(f"a {self.width} x {self.height} map has room for {room} units a side.", "max_units")

    def world(self) -> Record:
        world = new_record(WORLD)
        self._equip(world)
        if self.map is not None:
            self._lay_out(world, self.map)
            if self._counts:
                world.army_size[:] = 0
                self._lay_out(world, with_counts(self.map, self._counts))
            return world
        world.drawn, world.width, world.height = True, self.width, self.height
        world.rock_pairs = round(self.rocks * self.width * self.height / 2)
        world.min_units, world.max_units = self.min_units, self.max_units
        world.shares[: len(self.units)] = [self.shares.get(name, 0) for name in self.units]
        return world


def _symbol(kind: UnitType, side: str) -> str:
    return kind.symbol.upper() if side == "side0" else kind.symbol.lower()
