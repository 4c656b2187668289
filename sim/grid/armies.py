"""What the scenarios of all grid games share: unit types that a file may change, and armies on a text map."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from ..documents import KeyedError, Model, matching
from ..errors import unknown
from ..kernel import Record
from ..scenario import Scenario, merged, standard_values
from .state import MAX_SIZE, MAX_TYPES, MAX_UNITS

GROUND, ROCK = ".", "#"
SIDES = ("side0", "side1")
_MAP_FORM = "Start the map with `map: |` and put no spaces between tiles."

Positive = Annotated[int, Field(ge=1, le=10_000)]
Amount = Annotated[int, Field(ge=0, le=10_000)]
Cycles = Annotated[int, Field(ge=1, le=1_000_000)]


class Fighter(Model):
    symbol: Annotated[str, matching("[A-Za-z]", "one letter from a to z")]
    hp: Positive
    armour: Amount
    damage: Amount
    range: int = Field(ge=1, le=MAX_SIZE)
    step_cycles: Positive
    attack_cycles: Positive


class ArmyScenario[Kind: Fighter](Scenario):
    standard_units: ClassVar[Path]

    time_limit: Cycles
    units: dict[str, Kind] = Field(max_length=MAX_TYPES)
    side0: dict[str, Kind]
    side1: dict[str, Kind]

    def overridable(self) -> dict[str, Any]:
        values = super().overridable().items()
        return {key.removeprefix("units."): value for key, value in values if not key.startswith(SIDES)}

    @classmethod
    def locate(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        """`ranged.hp` is short for `units.ranged.hp`."""
        path = key.split(".")
        return ["units", *path] if len(path) > 1 and path[0] not in cls.model_fields else path

    @model_validator(mode="before")
    @classmethod
    def _inherit_unit_types(cls, values: dict[str, Any]) -> dict[str, Any]:
        types = merged(standard_values(cls.standard_units), values.get("units", {}))
        if not isinstance(types, dict):
            raise KeyedError("expected unit types by name.", "units")
        known = [name for name, given in types.items() if not isinstance(given, dict) or "symbol" in given]
        for key in ("units", *SIDES, "shares", "ranges"):
            for name in values[key] if isinstance(values.get(key), dict) else ():
                if name not in known:
                    hint = "A new type goes under `units`, with a symbol and all its values."
                    raise KeyedError(f"{unknown('unit type', name, known)} {hint}", key, name)
        return values | {"units": types} | {side: merged(types, values.get(side, {})) for side in SIDES}

    @model_validator(mode="after")
    def _check_symbols(self) -> Self:
        for side in SIDES:
            symbols = [kind.symbol.lower() for kind in getattr(self, side).values()]
            if repeated := [symbol for symbol in symbols if symbols.count(symbol) > 1]:
                raise KeyedError(f"two unit types have the symbol {repeated[0]!r}.", "units")
        return self

    def _equip(self, world: Record) -> None:
        world.time_limit = self.time_limit
        for side, types in enumerate((self.side0, self.side1)):
            for index, kind in enumerate(types.values()):
                for name, value in kind.model_dump(exclude={"count"}).items():
                    world.types[name][side, index] = ord(value.upper()) if name == "symbol" else value

    def _lay_out(self, world: Record, text: str) -> None:
        legend = {kind.symbol.upper(): (0, index) for index, kind in enumerate(self.side0.values())}
        legend |= {kind.symbol.lower(): (1, index) for index, kind in enumerate(self.side1.values())}
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
        if len(lines) == 1 and " " in lines[0][1]:  # without the bar, YAML joins the lines with spaces
            raise KeyedError(_MAP_FORM, "map")
        world.width, world.height = max((len(line) for _, line in lines[:1]), default=0), len(lines)
        if max(world.width, world.height) > MAX_SIZE:
            raise KeyedError(f"{world.width} x {world.height} is over the limit of {MAX_SIZE} x {MAX_SIZE}.", "map")
        world.rockless = not any(ROCK in line for _, line in lines)
        for y, (number, line) in enumerate(lines):
            if len(line) != world.width:
                message = f"this line has {len(line)} tiles, but the first has {world.width}."
                raise KeyedError(message, "map", line_offset=number)
            world.ground[y + 1] = sum(1 << x for x, symbol in enumerate(line) if symbol != ROCK)
            for x, symbol in enumerate(line):
                if symbol in (GROUND, ROCK):
                    continue
                if symbol not in legend:
                    hint = f" {_MAP_FORM}" * (symbol == " ")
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
