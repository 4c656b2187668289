"""A scenario is a race's whole data file, with a deadline and an objective."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..documents import KeyedError, Location
from ..errors import quoted, unknown
from ..kernel import Record
from ..scenario import Scenario, merged, standard_values
from .race import Count, Names, Race, Weapon
from .state import MAX_ORDER
from .world import lay_out

RACE_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("scenarios").glob("*.yaml"))}
ARMY_SECONDS = 1800  # the default deadline for a wanted army
PIXELS_PER_TILE = 32


def _spell_out(order: Any) -> Any:
    """`2 probe, pylon` is short for `probe probe pylon`. A list may hold such texts."""
    parts = [order] if isinstance(order, str) else order
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        return order
    words = " ".join(parts).replace(",", " ").split()
    names: list[str] = []
    for before, word in pairwise(["", *words, ""]):
        if before.isdecimal() and (not word or word.isdecimal()):
            raise ValueError(f"the number {quoted(before)} needs an action after it, as in `4 probe pylon`.")
        if word and not word.isdecimal():
            names += [word] * (int(min(float(before), MAX_ORDER + 1)) if before.isdecimal() else 1)
        if len(names) > MAX_ORDER:
            raise ValueError(f"over the limit of {MAX_ORDER:,} actions.")
    return names


def _count_up(army: Any) -> Any:
    names = _spell_out(army)
    return Counter(names) if isinstance(names, list) and all(isinstance(name, str) for name in names) else army


Order = Annotated[tuple[str, ...], BeforeValidator(_spell_out)]
Army = Annotated[dict[str, Count], BeforeValidator(_count_up)]
Seconds = Annotated[int, Field(ge=1, le=7200)]
Income = Literal["saturating", "linear"]
Objective = Literal["attack", "dps", "mix", "time"]
Bases = Annotated[int, Field(ge=1, le=16)]
Walk = Annotated[int, Field(ge=0, le=10_000)]


class EconomyScenario(Race, Scenario):
    extends: str | None = None
    seconds: Seconds = 450
    """The deadline."""
    income: Income = "saturating"
    """Whether a base's minerals get crowded."""
    bases: Bases = 1
    """Sites with minerals and a geyser. Further town halls stand at home."""
    walk: Walk = 0
    """Frames that a builder walks to its site."""
    objective: Objective = "attack"
    """What makes one order better than another."""
    hp_weight: float = Field(0.05, ge=0, le=100)
    """In `mix`, the worth of a hit point, in damage a second."""
    range_weight: float = Field(0.5, ge=0, le=100)
    """In `mix`, the worth of a tile of range."""
    specials: bool = False
    """Whether special weapons count: sieged tanks, scarabs and interceptors."""
    army: Army = {}
    without: Names = ()
    draft: Order = ()

    @classmethod
    def locate(cls, key: str, values: Mapping[str, Any]) -> list[str]:
        """`marine.minerals` is short for `actions.marine.minerals`."""
        path = key.split(".")
        # A refinery, worker or base may be named for its role.
        field = path[0] in cls.model_fields and path[0] not in ("worker", "base", "refinery")
        return path if field or len(path) == 1 else ["actions", *path]

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, values: dict[str, Any]) -> dict[str, Any]:
        if (parent := values.get("extends")) is not None:
            if not isinstance(parent, str) or parent not in RACE_FILES:
                raise KeyedError(unknown("race", str(parent), RACE_FILES), "extends")
            race = standard_values(RACE_FILES[parent])
            values = merged({key: value for key, value in race.items() if key != "description"}, values)
        actions = values["actions"] if isinstance(values.get("actions"), dict) else {}
        whole = [name for name, given in actions.items() if not isinstance(given, dict) or "by" in given]
        for name in actions:
            if name not in whole:
                hint = "A new action needs `by` and `frames`."
                hint += "" if parent else " To change a built-in race, add `extends`."
                raise KeyedError(f"{unknown('action', name, whole)} {hint}", "actions", name)
        return {"objective": "time", "seconds": ARMY_SECONDS, **values} if values.get("army") else values

    def _references(self) -> Iterator[tuple[str, Location]]:
        yield from super()._references()
        for key in ("army", "without", "draft"):
            yield from ((name, (key,)) for name in getattr(self, key))

    @model_validator(mode="after")
    def _check_objective(self) -> Self:
        if (self.objective == "time") != bool(self.army):
            raise KeyedError("an `army` goes with the objective `time`, and with no other.", "objective")
        allowed = self.reachable(self.without)
        for key in ("army", "draft"):
            for name in getattr(self, key):
                if name not in allowed or name in self.without:
                    raise KeyedError(f"{name} cannot be built without {', '.join(self.without)}.", key)
        if not allowed.intersection(self.targets()) - set(self.without):
            raise KeyedError("nothing that can be built has a `weapon`, so every order is worth 0.", "actions")
        if self.start.get(self.base, 0) > self.bases and "bases" not in self.model_fields_set:
            raise KeyedError(f"the start has several of {self.base}; say how many `bases` there are.", "start")
        if self.start.get(self.refinery or "", 0) > min(self.start[self.base], self.bases):
            raise KeyedError("the start has more refineries than bases.", "start")
        return self

    def targets(self) -> list[str]:
        """The kinds whose number the objective counts."""
        armed = (name for name, action in self.actions.items() if action.weapon or (self.specials and action.special))
        return list(self.army or armed)

    def worth(self, name: str, weapon: Weapon, level: int) -> float:
        """What one unit adds to the strength, with that weapon and that many upgrades."""
        damage = (weapon.damage + level * weapon.bonus) * weapon.hits
        if self.objective == "attack":
            return damage
        per_second = damage * self.frames_per_second / weapon.cooldown
        if self.objective == "dps":
            return per_second
        return per_second + self.hp_weight * self.actions[name].hp + self.range_weight * weapon.range / PIXELS_PER_TILE

    def world(self) -> Record:
        return lay_out(self)
