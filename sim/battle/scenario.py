"""Battle scenarios. Lengths are in points, times in ticks."""

from typing import Any, Self

from pydantic import Field, model_validator

from ..documents import KeyedError, Model
from ..kernel import Record
from ..match import new_record
from ..scenario import Scenario
from .state import BEAT, MAX_HEIGHT, MAX_UNITS, MAX_WIDTH, POINT, SMALLEST_CELL, WORLD


class Army(Model):
    count: int | None = Field(default=None, ge=1, le=MAX_UNITS)
    """This side's own number of marines."""
    hp: int | None = Field(default=None, ge=1, le=10_000)
    """The hit points of this side's marines."""


class BattleScenario(Scenario):
    width: int = Field(1024, ge=128, le=MAX_WIDTH)
    """Points from one army's edge of the field to the other's."""
    height: int = Field(768, ge=64, le=MAX_HEIGHT)
    """Points across the field."""
    time_limit: int = Field(2400, ge=1, le=20_000)
    """Ticks after which the side with more survivors wins."""
    marines: int = Field(50, ge=1, le=MAX_UNITS)
    """The size of each army."""
    hp: int = Field(80, ge=1, le=10_000)
    """A marine's hit points."""
    min_damage: int = Field(5, ge=0, le=10_000)
    """The least that a shot does."""
    max_damage: int = Field(7, ge=0, le=10_000)
    """The most that a shot does."""
    range: int = Field(64, ge=1, le=512)
    """Points that a shot carries, from the edge of one body to the edge of the other."""
    armour: int = Field(0, ge=0, le=10_000)
    """Taken off each shot."""
    cooldown: int = Field(8, ge=1, le=1000)
    """Ticks from one shot to the next."""
    speed: float = Field(3, ge=0.25, le=8)
    """A marine's top speed, in points a tick."""
    radius: float = Field(4, ge=1, le=16)
    """Of marines and sheep, in points."""
    sheep: int = Field(20, ge=0, le=MAX_UNITS)
    """Neutral bodies that wander and cannot be shot."""
    sheep_speed: float = Field(1, ge=0, le=2)
    """In points a tick."""
    sheep_turn: int = Field(32, ge=1, le=20_000)
    """Ticks for which a sheep keeps its heading."""
    side0: Army = Army()
    side1: Army = Army()

    @property
    def armies(self) -> list[tuple[int, int]]:
        """Each side's number of marines and their hit points."""
        return [(army.count or self.marines, army.hp or self.hp) for army in (self.side0, self.side1)]

    def value_of(self, key: str) -> Any:
        for side, (count, hp) in enumerate(self.armies):
            if key in (own := {f"side{side}.count": count, f"side{side}.hp": hp}):
                return own[key]
        return super().value_of(key)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_damage > self.max_damage:
            raise KeyedError(f"{self.min_damage} is above max_damage, {self.max_damage}.", "min_damage")
        # Starts are drawn until a free one turns up. With a square of two diameters for each body, one always does.
        diameter = 2 * self.radius
        room = int((self.width // 4 - diameter) * (self.height - diameter) / (2 * diameter) ** 2)
        for key in ("marines", "sheep", "side0.count", "side1.count"):
            if self.value_of(key) > room:
                field = f"a {self.width} x {self.height} field has room for {room} of radius {self.radius:g}"
                raise KeyedError(f"{field}, not {self.value_of(key)}.", key)
        (count0, _), (count1, _) = self.armies
        if count0 != count1 and max(count0, count1) + self.sheep > room:  # the surplus is placed among the sheep
            raise KeyedError(f"with unequal armies, the field has room for {room} marines and sheep together.", "sheep")
        return self

    def world(self) -> Record:
        world = new_record(WORLD)
        world.width, world.height, world.radius = self.width * POINT, self.height * POINT, round(self.radius * POINT)
        world.time_limit, world.marines, world.hp = self.time_limit, self.marines, self.hp
        world.army_size, world.army_hp = zip(*self.armies, strict=True)
        world.min_damage, world.max_damage, world.armour = self.min_damage, self.max_damage, self.armour
        world.reach, world.cooldown = self.range * POINT + 2 * world.radius, self.cooldown
        world.speed = round(self.speed * POINT)
        world.sheep, world.sheep_turn = self.sheep, self.sheep_turn
        world.sheep_step = round(self.sheep_speed * BEAT * POINT)
        world.cell_shift = (max(2 * int(world.radius), SMALLEST_CELL) - 1).bit_length()
        return world
