"""Skirmish scenarios: unit types, and either a text map or the recipe for a drawn one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from ...documents import Document, KeyedError
from ...kernel import Record
from ...match import new_record
from ..armies import SIDES, Amount, ArmyScenario, Cycles, Fighter
from ..setup import home_width
from ..state import MAX_SIZE, MAX_UNITS, WORLD
from .counts import with_counts

_DRAWING_KEYS = ("width", "height", "rocks", "min_units", "max_units", "shares", "ranges")

type DrawnValue = Literal["hp", "armour", "damage", "piercing", "range", "step_cycles", "attack_cycles"]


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
    ranges: dict[str, dict[DrawnValue, Annotated[list[Amount], Field(min_length=2, max_length=2)]]] = {}
    """By unit type, the lowest and the highest of each value that a match draws anew."""

    def overridable(self) -> dict[str, Any]:
        left_out = () if self.map is None else _DRAWING_KEYS
        drawn = {f"{name}.{value}" for name, ranges in self.ranges.items() for value in ranges}
        values = super().overridable().items()
        return {key: value for key, value in values if not key.startswith(left_out) and key not in drawn}

    @classmethod
    def read(cls, document: Document, overrides: Mapping[str, Any]) -> Self:
        """An override of a drawn value fixes it, as it would otherwise do nothing."""
        scenario = super().read(document, overrides)
        fixed = {tuple(cls.locate(key, {})[1:]) for key in overrides if not key.startswith("ranges")}
        ranges = {
            name: {value: ends for value, ends in own.items() if (name, value) not in fixed}
            for name, own in scenario.ranges.items()
        }
        return scenario.model_copy(update={"ranges": ranges}) if ranges != scenario.ranges else scenario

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
        for name, ranges in self.ranges.items():
            for value, (low, high) in ranges.items():
                self._check_range(name, value, low, high)

    def _check_range(self, name: str, value: str, low: int, high: int) -> None:
        if low >= high:
            raise KeyedError(f"give the lower end first. For a fixed {value}, use `units`.", "ranges", name, value)
        try:
            for end in (low, high):
                UnitType.model_validate(self.units[name].model_dump() | {value: end})
        except ValidationError as error:
            raise KeyedError(f"{error.errors()[0]['msg']}.", "ranges", name, value) from None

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
        for index, name in enumerate(self.units):
            for value, ends in self.ranges.get(name, {}).items():
                world.lowest[value][index], world.highest[value][index] = ends
        return world


def _symbol(kind: UnitType, side: str) -> str:
    return kind.symbol.upper() if side == "side0" else kind.symbol.lower()
