"""A race as its data file describes it: what can be built, from what, and how it is paid for."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..documents import KeyedError, Location, Model, matching
from ..errors import unknown
from .state import MAX_NESTS, MAX_POOLS

LARVA = "larva"


def _split(names: Any) -> Any:
    return names.replace(",", " ").split() if isinstance(names, str) else names


Name = Annotated[str, matching(r"(?![\d-]*$)[\w-]{1,40}", "a name like town-hall, of up to 40 characters and no space")]
Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
Price = Annotated[int, Field(ge=0, le=100_000)]
Frames = Annotated[int, Field(ge=1, le=100_000)]
Supply = Annotated[float, Field(ge=0, le=10_000)]
Count = Annotated[int, Field(ge=1, le=1000)]
Rate = Annotated[float, Field(ge=0.001, le=10)]


class Weapon(Model):
    damage: float = Field(gt=0, le=100_000)
    hits: int = Field(1, ge=1, le=100)
    bonus: float = Field(0, ge=0, le=100_000)
    """Damage that each upgrade adds to a hit."""
    cooldown: Frames
    range: float = Field(0, ge=0, le=10_000)


class SpecialWeapon(Weapon):
    needs: Names = ()


class Action(Model):
    minerals: Price = 0
    gas: Price = 0
    frames: Frames
    supply: Supply = 0
    """For all that one action makes."""
    provides: Supply = 0
    by: Names = Field(min_length=1)
    producer: Literal["busy", "free", "consumed", "extended"] = "busy"
    takes: int = Field(1, ge=1, le=10)
    makes: int = Field(1, ge=1, le=10)
    needs: Names = ()
    most: Count | None = None
    most_each: Count | None = None
    hp: float = Field(0, ge=0, le=1_000_000)
    weapon: Weapon | None = None
    special: SpecialWeapon | None = None
    improves: Names = ()

    @model_validator(mode="after")
    def _check_producer(self) -> Self:
        if self.takes > 1 and self.producer != "consumed":
            raise KeyedError("more than one producer can be taken only with `producer: consumed`.", "takes")
        if LARVA in self.by and (len(self.by) > 1 or self.producer != "busy" or self.most_each):
            raise KeyedError("a larva goes with no other producer, and with no `producer` or `most_each` key.", "by")
        if self.producer in ("consumed", "extended") and len(self.by) > 1:
            raise KeyedError(f"a producer that is {self.producer} must be of one kind.", "by")
        if self.most is not None and self.most < self.makes:
            raise KeyedError(f"{self.most} is less than one action makes, {self.makes}.", "most")
        return self


class Larvae(Model):
    nest: str
    frames: Frames
    most: int = Field(ge=1, le=100)
    first: int = Field(ge=0, le=100)
    """Larvae of a new nest. The nests at the start are full."""


class Race(Model):
    frames_per_second: int = Field(15, ge=1, le=1000)
    """Frames in a second."""
    minerals: Price = 50
    """Minerals at the start."""
    gas: Price = 0
    """Gas at the start."""
    supply_cap: Supply = 200
    """The most supply that buildings can give."""
    mineral_rate: Rate = 0.045
    """Minerals a frame from one worker."""
    mineral_workers: Count = 15
    """Workers at a base that mine at the full rate."""
    crowded_workers: int = Field(9, ge=0, le=1000)
    """Further workers at a base that mine more slowly."""
    crowded_share: float = Field(0.5, ge=0, le=1)
    """Their share of the full rate."""
    gas_rate: Rate = 0.07
    """Gas a frame from one worker."""
    gas_workers: Count = 3
    """Workers on a geyser."""
    worker: str
    base: str
    refinery: str | None = None
    larvae: Larvae | None = None
    start: dict[str, Count]
    actions: dict[Name, Action]

    @property
    def add_ons(self) -> list[str]:
        return [name for name, action in self.actions.items() if action.producer == "extended"]

    def producers(self, name: str) -> tuple[str, ...]:
        """The kinds of which the action needs one."""
        by = self.actions[name].by
        return (self.larvae.nest,) if self.larvae and by == (LARVA,) else by

    def prerequisites(self, name: str) -> tuple[str, ...]:
        """All that must stand before the action can start, its producer apart."""
        action = self.actions[name]
        return action.needs + ((self.refinery,) if self.refinery and action.gas > self.gas else ())

    def _references(self) -> Iterator[tuple[str, Location]]:
        """Each use of an action's name, and where it stands."""
        for key in ("worker", "base", "refinery"):
            if getattr(self, key) is not None:
                yield getattr(self, key), (key,)
        if self.larvae:
            yield self.larvae.nest, ("larvae", "nest")
        yield from ((name, ("start", name)) for name in self.start)
        for name, action in self.actions.items():
            yield from ((other, ("actions", name, "by")) for other in self.producers(name))
            for key in ("needs", "improves"):
                yield from ((other, ("actions", name, key)) for other in getattr(action, key))
            if action.special:
                yield from ((other, ("actions", name, "special", "needs")) for other in action.special.needs)

    @model_validator(mode="after")
    def _check_race(self) -> Self:
        if LARVA in self.actions:
            raise KeyedError("larvae are not built; describe them under `larvae`.", "actions", LARVA)
        if (pools := len(self.actions) + len(self.add_ons)) > MAX_POOLS:
            raise KeyedError(f"{pools} actions, counting add-ons twice, are over the limit of {MAX_POOLS}.", "actions")
        for name, location in self._references():
            if name not in self.actions:
                hint = " For larvae, add the key `larvae`." * (name == LARVA)
                raise KeyedError(unknown("action", name, self.actions) + hint, *location)
        self._check_roles()
        self._check_for_cycles()
        return self

    def _check_roles(self) -> None:
        for name in (self.worker, self.base):
            if name not in self.start:
                raise KeyedError(f"the start needs at least one {name}.", "start")
        if self.larvae and self.larvae.first > self.larvae.most:
            raise KeyedError(f"{self.larvae.first} is above `most`, {self.larvae.most}.", "larvae", "first")
        nest = self.larvae.nest if self.larvae else ""
        if self.start.get(nest, 0) > MAX_NESTS:
            raise KeyedError(f"over the limit of {MAX_NESTS} nests.", "start", nest)
        for name, action in self.actions.items():
            if name in (self.base, self.refinery, nest) and action.makes > 1:
                raise KeyedError("bases, refineries and nests are made one at a time.", "actions", name, "makes")
            if action.producer == "extended" and (name in self.start or self.worker in action.by):
                raise KeyedError("an add-on can neither be in the start nor extend a worker.", "actions", name)
            if action.gas > self.gas and self.refinery is None:
                raise KeyedError("this costs gas, but the file names no `refinery`.", "actions", name, "gas")
            if name == self.worker and action.weapon:
                raise KeyedError("workers do not count as fighters; leave the weapon out.", "actions", name, "weapon")

    def reachable(self, without: tuple[str, ...] = ()) -> set[str]:
        """What stands at the start or can be built."""
        reached = set(self.start)
        while fresh := {
            name
            for name in self.actions.keys() - reached - set(without)
            if reached.issuperset(self.prerequisites(name)) and reached.intersection(self.producers(name))
        }:
            reached |= fresh
        return reached

    def _check_for_cycles(self) -> None:
        reached = self.reachable()
        # What cannot be built waits for something else that cannot, so following the waits leads round a cycle.
        trail = [name for name in self.actions if name not in reached][:1]
        while trail:
            awaited = next(
                other for other in self.prerequisites(trail[-1]) + self.producers(trail[-1]) if other not in reached
            )
            if awaited in trail:
                cycle = " needs ".join([*trail[trail.index(awaited) :], awaited])
                raise KeyedError(f"a cycle that can never be built: {cycle}.", "actions", awaited)
            trail.append(awaited)
