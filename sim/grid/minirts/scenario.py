"""Scenarios of `minirts`: the standard field, with whatever a file changes or adds."""

import zlib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ...documents import KeyedError, Model
from ...errors import unknown
from ...kernel import Record
from ...match import new_record
from ...scenario import merged, standard_values
from ..armies import ROCK, ArmyScenario, Cycles, Fighter
from ..local_routes import LOOK
from ..state import MAX_SIZE, length
from .state import MAX_LANES, MAX_POINTS, MAX_SIGHT, MAX_STRATEGIES, WORLD

HEADQUARTERS = "headquarters"
_FIELD = standard_values(Path(__file__).with_name("field.yaml"))
STANDARD_STRATEGIES = tuple(_FIELD["strategies"])

Point = tuple[int, int]


def _split(lanes: Any) -> Any:
    return [lane.strip() for lane in lanes.split(",")] if isinstance(lanes, str) else lanes


Lanes = Annotated[list[str], BeforeValidator(_split)]


def name_code(name: str) -> int:
    """What a kernel knows a strategy's name by."""
    return zlib.crc32(name.encode())


class UnitType(Fighter):
    # A unit must see all that its steps depend on.
    sight: int = Field(ge=length.py_func(LOOK, LOOK), le=MAX_SIGHT)  # type: ignore[attr-defined]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range > self.sight:
            raise KeyedError(f"{self.range} is beyond the unit's sight, {self.sight}.", "range")
        return self


class Lane(Model):
    post: Point
    """Where its defenders stand."""
    route: list[Point] = Field(min_length=1, max_length=MAX_POINTS)
    """The points that its attackers pass on their way to the enemy's headquarters."""


class Strategy(Model):
    attack: Lanes = []
    defend: Lanes = []
    counter: str

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.attack) == bool(self.defend):
            raise KeyedError("give the lanes under either `attack` or `defend`.")
        return self

    @property
    def lanes(self) -> list[str]:
        return self.attack or self.defend


class MiniScenario(ArmyScenario[UnitType]):
    standard_units = Path(__file__).with_name("units.yaml")

    time_limit: Cycles = 720
    """Cycles until a draw; 4 make a second."""
    fog: bool = False
    decision_cycles: Cycles = 4
    """Cycles from one of an agent's decisions to the next."""
    guard_radius: int = Field(ge=0, le=2 * MAX_SIZE)
    """Defenders go for the enemies that they see this close to their post."""
    map: str
    lanes: dict[str, Lane] = Field(max_length=MAX_LANES)
    strategies: dict[str, Strategy] = Field(max_length=MAX_STRATEGIES)

    def overridable(self) -> dict[str, Any]:
        return {key: value for key, value in super().overridable().items() if not key.startswith("strategies")}

    @model_validator(mode="before")
    @classmethod
    def _inherit_field(cls, values: Any) -> Any:
        return merged(_FIELD, values)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, strategy in self.strategies.items():
            for lane in strategy.lanes:
                if lane not in self.lanes:
                    raise KeyedError(unknown("lane", lane, self.lanes), "strategies", name)
            if strategy.counter not in self.strategies:
                raise KeyedError(unknown("strategy", strategy.counter, self.strategies), "strategies", name, "counter")
            if name in STANDARD_STRATEGIES:
                stance, _, lane = name.partition("-")
                if getattr(strategy, stance) != [lane]:
                    raise KeyedError("only its `counter` can change. Add yours by another name.", "strategies", name)
        if ROCK in self.map:
            raise KeyedError("minirts is played on open ground, without rocks.", "map")
        self.world()
        return self

    def world(self) -> Record:
        world = new_record(WORLD)
        self._equip(world)
        self._lay_out(world, self.map)
        world.local_routes, world.fog = True, self.fog
        world.decision_cycles, world.guard_radius = self.decision_cycles, self.guard_radius
        self._find_bases(world)
        self._mark_lanes(world)
        world.lane_count, world.strategy_count = len(self.lanes), len(self.strategies)
        for index, (name, strategy) in enumerate(self.strategies.items()):
            lanes = sum(1 << place for place, lane in enumerate(self.lanes) if lane in strategy.lanes)
            counter = [*self.strategies].index(strategy.counter)
            world.strategies[index] = (name_code(name), bool(strategy.attack), lanes, counter)
        return world

    def _find_bases(self, world: Record) -> None:
        world.base_kind = [*self.units].index(HEADQUARTERS)
        for side in range(2):
            starts = world.starts[side, : world.army_size[side]].tolist()
            bases = [(x, y) for x, y, kind in starts if kind == world.base_kind]
            if len(bases) != 1:
                raise KeyedError(f"side {side} needs one headquarters, and has {len(bases)}.", "map")
            world.bases[side] = bases[0]

    def _mark_lanes(self, world: Record) -> None:
        for index, (name, lane) in enumerate(self.lanes.items()):
            for key, points in (("post", [lane.post]), ("route", lane.route)):
                for x, y in points:
                    if not (0 <= x < world.width and 0 <= y < world.height):
                        last = f"[{world.width - 1}, {world.height - 1}]"
                        raise KeyedError(f"[{x}, {y}] is off the map, which ends at {last}.", "lanes", name, key)
            world.lanes["post"][index], world.lanes["legs"][index] = lane.post, len(lane.route)
            world.lanes["route"][index, : len(lane.route)] = lane.route
