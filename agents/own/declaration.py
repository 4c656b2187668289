"""The two decorators that make a user's function an agent."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ...sim.agent import Parameters
from ...sim.kernel import Record

FIELD_TYPES = {bool: "?", int: "i8", float: "f8", str: "U256"}


class Turn(NamedTuple):
    """All that an agent sees. It holds copies: only `orders` and `memory` have any effect when written."""

    state: Record
    world: Record
    orders: Record
    side: int
    key: int  # for `roll`; it tells nothing of the match's own dice
    params: Any
    memory: Any


@dataclass(frozen=True)
class Declaration:
    function: Callable[[Turn], object]
    game: str
    parameters: type[Parameters]
    memory: np.dtype[np.void] | None
    compiled: bool

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def __call__(self, turn: Turn) -> object:
        return self.function(turn)


def compiled_agent(
    game: str, parameters: type[Parameters] = Parameters, memory: DTypeLike | None = None
) -> Callable[[Callable[[Turn], object]], Declaration]:
    """Mark a function that Numba can compile as an agent. It takes one argument, a `Turn`.

    Args:
        game: The name of the game that it plays.
        parameters: A subclass of `Parameters`. The function finds the values in `turn.params`.
        memory: The fields of `turn.memory`, a record that is zeroed for each match.

    Returns:
        The decorator.

    Raises:
        TypeError: A parameter has no default or an unsupported type, or `memory` does not list fields of numbers.

    Example:
        >>> @compiled_agent("skirmish", memory=[("decisions", "i8")])
        ... def counter(turn):
        ...     turn.memory.decisions += 1
        >>> counter.game
        'skirmish'
    """
    return _declaring(game, parameters, memory, compiled=True)


def python_agent(
    game: str, parameters: type[Parameters] = Parameters, memory: DTypeLike | None = None
) -> Callable[[Callable[[Turn], object]], Declaration]:
    """Mark any Python function as an agent. It takes one argument, a `Turn`.

    Args:
        game: The name of the game that it plays.
        parameters: A subclass of `Parameters`. The function finds the values in `turn.params`.
        memory: The fields of `turn.memory`. Without them it is a dictionary that is emptied for each match.

    Returns:
        The decorator.

    Raises:
        TypeError: A parameter has no default or an unsupported type, or `memory` does not list fields of numbers.

    Example:
        >>> @python_agent("skirmish")
        ... def diarist(turn):
        ...     turn.memory.setdefault("ticks", []).append(turn.state.tick)
        >>> diarist.compiled
        False
    """
    return _declaring(game, parameters, memory, compiled=False)


def _declaring(game: str, parameters: type[Parameters], memory: Any, compiled: bool) -> Callable[[Any], Declaration]:
    if not isinstance(game, str):
        raise TypeError('name the game, as in @compiled_agent("skirmish")')
    if not (isinstance(parameters, type) and issubclass(parameters, Parameters)):
        raise TypeError("the parameters must be a subclass of Parameters")
    for name, field in parameters.model_fields.items():
        if parameters.kind(name) not in FIELD_TYPES or field.is_required():
            raise TypeError(f"the parameter {name} must be a bool, int, float, str or Literal, with a default")
    fields = None if memory is None else np.dtype(memory, align=True)
    if fields is not None and (not fields.names or fields.hasobject):
        raise TypeError('memory must list fields of numbers, as in [("target", "i8", 32)]')
    return lambda function: Declaration(getattr(function, "py_func", function), game, parameters, fields, compiled)
