"""What an agent declares: its kernel, its parameters and its memory."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAliasType, get_args, get_origin

import numpy as np
from pydantic import ValidationInfo, field_validator

from .documents import Model
from .kernel import Record, trusted
from .match import BoundAgent, Bytes, Decide, Params
from .scene import Piece

type Range = tuple[float, float] | list[Any]  # bounds, or choices


class Parameters(Model):
    """An agent's settings. A field's bounds (`ge`, `le`) or `Literal` choices are also its default search space."""

    @classmethod
    def dtype(cls) -> np.dtype[np.void]:
        """The record as which a kernel reads its parameters: `params.view(DTYPE)[0].spacing`."""
        return np.dtype([(name, "f8") for name in cls.model_fields], align=True)

    @classmethod
    def choices(cls, name: str) -> tuple[Any, ...]:
        annotation = cls._annotation(name)
        if annotation is bool:
            return False, True
        return get_args(annotation) if get_origin(annotation) is Literal else ()

    @classmethod
    def kind(cls, name: str) -> Any:
        return type(choices[0]) if (choices := cls.choices(name)) else cls._annotation(name)

    @classmethod
    def _annotation(cls, name: str) -> Any:
        """Looks through an alias, such as `type Style = Literal["careful", "bold"]`."""
        annotation: Any = cls.model_fields[name].annotation
        while isinstance(annotation, TypeAliasType):
            annotation = annotation.__value__
        return annotation

    @field_validator("*", mode="before")
    @classmethod
    def _choice_from_text(cls, value: Any, info: ValidationInfo) -> Any:
        """Users' values arrive as text, which pydantic does not match to a Literal of numbers."""
        return next((choice for choice in cls.choices(info.field_name or "") if str(choice) == value), value)

    @classmethod
    def bounds(cls, name: str) -> tuple[float, float] | None:
        limits = cls.model_json_schema()["properties"][name]
        return (limits["minimum"], limits["maximum"]) if {"minimum", "maximum"} <= limits.keys() else None

    def written(self) -> dict[str, Any]:
        """The values that must follow the agent's name to give these parameters."""
        return self.model_dump(exclude_defaults=True)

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
    data: Callable[[Any], bytes | memoryview] | None = (
        None  # from its parameters to what it reads: weights, tables, examples
    )
    # With these, the parameter `model` names one of them or a file: see agents/model_files.py.
    models: Collection[str] = ()
    check: Callable[[Any, Any], None] | None = None  # raises InputError if its parameters do not suit a scenario
    # overlay(state, world, side, params, memory) gives places or pieces for a replay to show.
    overlay: Callable[[Record, Record, int, Params, Bytes], Iterable[tuple[float, float] | Piece]] | None = None
    overlay_reads_memory: bool = True  # a replay then keeps a copy of it for each frame
    slow: bool = False  # whether a match can take many seconds, which Ctrl-C cuts short only on a worker
    gpu: bool = False  # whether `--device cuda` plays it there; each thread then has room for its memory
    version: int = 1  # goes up with any change to its code, defaults or shipped models that changes a match
    # In place of that, for a shipped net that only some values of its parameters use. None for the others.
    net_version: Callable[[Any], int | None] | None = None

    def bind(self, parameters: Parameters) -> BoundAgent:
        data = np.frombuffer(self.data(parameters) if self.data else b"", np.uint8)
        return BoundAgent(trusted(self.decide), parameters.pack(), data, np.zeros(self.memory, np.uint8))
