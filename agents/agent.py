"""What an agent declares, and how a name with parameters becomes a seat at a table."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, entry_points
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

import numpy as np
from pydantic import ValidationInfo, field_validator

from ..sim.documents import Document, Model
from ..sim.errors import InputError, unknown
from ..sim.game import load_game
from ..sim.kernel import Record
from ..sim.match import Bytes, Decide, Params, Seat
from ..sim.notation import format_call, parse_call
from ..sim.scenario import Scenario
from ..sim.scene import Piece


class Parameters(Model):
    """An agent's settings. A field's bounds (`ge`, `le`) or `Literal` choices are also its default search space."""

    @classmethod
    def dtype(cls) -> np.dtype[np.void]:
        """The record as which a kernel reads its parameters: `params.view(DTYPE)[0].spacing`."""
        return np.dtype([(name, "f8") for name in cls.model_fields], align=True)

    @classmethod
    def choices(cls, name: str) -> tuple[Any, ...]:
        annotation = cls.model_fields[name].annotation
        return (False, True) if annotation is bool else get_args(annotation) * (get_origin(annotation) is Literal)

    @classmethod
    def kind(cls, name: str) -> Any:
        return type(choices[0]) if (choices := cls.choices(name)) else cls.model_fields[name].annotation

    @field_validator("*", mode="before")
    @classmethod
    def _choice_from_text(cls, value: Any, info: ValidationInfo) -> Any:
        """Users' values arrive as text, which pydantic does not match to a Literal of numbers."""
        return next((choice for choice in cls.choices(info.field_name or "") if str(choice) == value), value)

    @classmethod
    def bounds(cls, name: str) -> tuple[float, float] | None:
        limits = cls.model_json_schema()["properties"][name]
        return (limits["minimum"], limits["maximum"]) if {"minimum", "maximum"} <= limits.keys() else None

    def pack(self) -> Params:
        """The values in order. A word stands as its place among the field's choices, and other text as -1."""

        def number(name: str, value: Any) -> Any:
            choices = self.choices(name)
            return value if not isinstance(value, str) else choices.index(value) if value in choices else -1

        return np.array([number(name, value) for name, value in self], np.float64)


@dataclass(frozen=True)
class Agent:
    name: str
    summary: str
    decide: Decide
    parameters: type[Parameters] = Parameters
    memory: int = 0  # bytes of its own that last for a match
    data: Callable[[Any], bytes] | None = None  # from its parameters to what it reads: weights, tables, examples
    # With these, the parameter `model` names one of them, a file or an MLflow URI: see agents/model_files.py.
    models: Collection[str] = ()
    check: Callable[[Any, Any], None] | None = None  # raises InputError if its parameters do not suit a scenario
    # overlay(state, world, side, params, memory) gives places or pieces for a replay to show.
    overlay: Callable[[Record, Record, int, Params, Bytes], Iterable[tuple[float, float] | Piece]] | None = None
    overlay_reads_memory: bool = True  # a replay then keeps a copy of it for each frame
    slow: bool = False  # whether a match can take many seconds, which Ctrl-C cuts short only on a worker
    gpu: bool = False  # whether `--device cuda` plays it there; each thread then has room for its memory

    def seat(self, parameters: Parameters) -> Seat:
        data = np.frombuffer(self.data(parameters) if self.data else b"", np.uint8)
        return Seat(self.decide, parameters.pack(), data, np.zeros(self.memory, np.uint8))


@dataclass(frozen=True)
class Player:
    """An agent with every parameter set. Small, hashable and picklable, to be sent to workers."""

    game: str
    agent: str
    parameters: Parameters

    def __str__(self) -> str:
        return format_call(self.agent, self.parameters.model_dump(exclude_defaults=True))

    def varied(self, params: Mapping[str, Any]) -> "Player":
        models = find_agent(self.game, self.agent).models
        if models and params.get("model") not in (None, self.parameters.model_dump()["model"], *models):
            raise InputError(f"a search can choose only among {', '.join(models)}. Compare others in a tournament.")
        parameters = Document(self.parameters.model_dump() | dict(params), self.agent).validate(type(self.parameters))
        return replace(self, parameters=parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        # The class of a user's parameters exists only once the agent's file is loaded.
        return player, (self.game, self.agent, self.parameters.model_dump(exclude_unset=True))

    @property
    def built_in(self) -> bool:
        return self.agent in agents_of(self.game)

    @property
    def slow(self) -> bool:
        return find_agent(self.game, self.agent).slow

    def check(self, scenario: Scenario) -> None:
        if check := find_agent(self.game, self.agent).check:
            check(self.parameters, scenario)

    def seat(self) -> Seat:
        return find_agent(self.game, self.agent).seat(self.parameters)


def game_package(game: str) -> ModuleType:
    """The folder of a game's agents, which defines AGENTS and BENCHMARKS."""
    return import_module(f".{load_game(game).name}", __package__)


@cache
def agents_of(game: str) -> dict[str, Agent]:
    """The built-in ones."""
    return {agent.name: agent for agent in game_package(game).AGENTS}


@cache
def registered() -> EntryPoints:
    """The agents that installed packages offer."""
    return entry_points(group="tiltyard.agents")


@cache
def find_agent(game: str, name: str) -> Agent:
    agents = agents_of(game)
    if name in agents:
        return agents[name]
    if ".py:" not in name and name not in registered().names:
        raise InputError(unknown(f"{game} agent", name, [*agents, *sorted(registered().names)]))
    from .own.loading import load_own

    return load_own(name).for_game(game, name)


def with_params(text: str, params: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name in `name(key=value, …)`, and its arguments together with further `params`."""
    name, arguments = parse_call(text)
    if twice := sorted(arguments.keys() & params.keys()):
        raise InputError(f"{text}: {twice[0]!r} is given twice.")
    return name, arguments | dict(params)


def player(game: str, text: str, params: Mapping[str, Any] | None = None) -> Player:
    name, values = with_params(text, params or {})
    return Player(game, name, Document(values, name).validate(find_agent(game, name).parameters))
