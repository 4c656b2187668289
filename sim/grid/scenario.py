"""Grid scenarios: unit types, and either a text map or the recipe for a drawn one."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ..documents import KeyedError, Model, read_document
from ..errors import unknown
from ..kernel import Record
from ..match import new_record
from ..scenario import Scenario
from .setup import home_width
from .state import MAX_SIZE, MAX_TYPES, MAX_UNITS, TYPE_VALUES, WORLD

GROUND, ROCK = ".", "#"
SIDES = ("side0", "side1")
_DRAWING_KEYS = ("width", "height", "rocks", "min_units", "max_units", "shares")

Positive = Annotated[int, Field(ge=1, le=10_000)]
Amount = Annotated[int, Field(ge=0, le=10_000)]


class UnitType(Model):
    symbol: str = Field(pattern="^[A-Za-z]$")
    hp: Positive
    armour: Amount
    damage: Amount
    piercing: Amount
    range: int = Field(ge=1, le=MAX_SIZE)
    reaction: int = Field(ge=0, le=2 * MAX_SIZE)
    priority: int = Field(ge=0, le=255)
    step_cycles: Positive
    attack_cycles: Positive


@cache
def _standard_types() -> dict[str, Any]:
    return dict(read_document(Path(__file__).with_name("units.yaml")).values)


def _merged(types: Any, changes: Any) -> Any:
    """`changes` laid over `types`. What is not a mapping is passed on, for validation to refuse."""
    if not (isinstance(types, dict) and isinstance(changes, dict)):
        return changes
    return types | {key: _merged(types.get(key), value) for key, value in changes.items()}


class GridScenario(Scenario):
    time_limit: int = Field(3600, ge=1, le=1_000_000)
    """Cycles until a draw; 30 make a second."""
    units: dict[str, UnitType] = Field(max_length=MAX_TYPES)
    side0: dict[str, UnitType]
    side1: dict[str, UnitType]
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
        left_out = (*SIDES, *(() if self.map is None else _DRAWING_KEYS))
        values = super().overridable().items()
        return {key.removeprefix("units."): value for key, value in values if not key.startswith(left_out)}

    @classmethod
    def locate(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        """`ranged.hp` is short for `units.ranged.hp`."""
        path = key.split(".")
        return ["units", *path] if len(path) > 1 and path[0] not in cls.model_fields else path

    @model_validator(mode="before")
    @classmethod
    def _inherit_unit_types(cls, values: dict[str, Any]) -> dict[str, Any]:
        types = _merged(_standard_types(), values.get("units", {}))
        if not isinstance(types, dict):
            raise KeyedError("expected unit types by name.", "units")
        known = [name for name, given in types.items() if not isinstance(given, dict) or "symbol" in given]
        for key in ("units", *SIDES, "shares"):
            for name in values[key] if isinstance(values.get(key), dict) else ():
                if name not in known:
                    hint = "A new type goes under `units`, with a symbol and all its values."
                    raise KeyedError(f"{unknown('unit type', name, known)} {hint}", key, name)
        return values | {"units": types} | {side: _merged(types, values.get(side, {})) for side in SIDES}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for side in SIDES:
            symbols = [kind.symbol.lower() for kind in getattr(self, side).values()]
            if repeated := [symbol for symbol in symbols if symbols.count(symbol) > 1]:
                raise KeyedError(f"two unit types have the symbol {repeated[0]!r}.", "units")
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
        world.time_limit = self.time_limit
        for side, types in enumerate((self.side0, self.side1)):
            for index, kind in enumerate(types.values()):
                world.types[side, index] = (*(getattr(kind, name) for name in TYPE_VALUES), ord(kind.symbol.upper()))
        if self.map is not None:
            self._lay_out(world, self.map)
            return world
        world.drawn, world.width, world.height = True, self.width, self.height
        world.rock_pairs = round(self.rocks * self.width * self.height / 2)
        world.min_units, world.max_units = self.min_units, self.max_units
        world.shares[: len(self.units)] = [self.shares.get(name, 0) for name in self.units]
        return world

    def _lay_out(self, world: Record, text: str) -> None:
        legend = {kind.symbol.upper(): (0, index) for index, kind in enumerate(self.side0.values())}
        legend |= {kind.symbol.lower(): (1, index) for index, kind in enumerate(self.side1.values())}
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
        world.width, world.height = max((len(line) for _, line in lines[:1]), default=0), len(lines)
        if max(world.width, world.height) > MAX_SIZE:
            raise KeyedError(f"{world.width} x {world.height} is over the limit of {MAX_SIZE} x {MAX_SIZE}.", "map")
        for y, (number, line) in enumerate(lines):
            if len(line) != world.width:
                message = f"this line has {len(line)} tiles, but the first has {world.width}."
                raise KeyedError(message, "map", line_offset=number)
            world.ground[y + 1] = sum(1 << x for x, symbol in enumerate(line) if symbol != ROCK)
            for x, symbol in enumerate(line):
                if symbol in (GROUND, ROCK):
                    continue
                if symbol not in legend:
                    hint = " Start the map with `map: |` and put no spaces between tiles." * (symbol == " ")
                    raise KeyedError(
                        unknown("symbol", symbol, [GROUND, ROCK, *legend]) + hint, "map", line_offset=number
                    )
                side, index = legend[symbol]
                if world.army_size[side] == MAX_UNITS:
                    raise KeyedError(f"side {side} has over {MAX_UNITS} units, the limit.", "map", line_offset=number)
                world.starts[side, world.army_size[side]] = (x, y, index)
                world.army_size[side] += 1
        if not world.army_size.all():
            raise KeyedError("each side needs a unit: upper case letters are side 0's, lower case side 1's.", "map")
