"""The two decorators that make a user's function an agent."""

import inspect
from collections.abc import Buffer, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ...sim.agent import Parameters
from ...sim.kernel import Record
from ...sim.match import Bytes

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
    data: Bytes  # what the agent's `data` has made of its parameters


class Result(NamedTuple):
    """How a match has ended, from the agent's own view."""

    score: float
    margin: float
    ticks: int
    ended: str  # `elimination`, `time` or `forfeit`


# A parameter of this type names a model's file or folder, or its MLflow URI. The run keeps a copy.
type ModelFile = str
type Data = Callable[[Any], Buffer]
type OnEnd = Callable[[Turn, Result], object]


@dataclass(frozen=True)
class Declaration:
    function: Callable[[Turn], object]
    game: str
    parameters: type[Parameters]
    memory: np.dtype[np.void] | None
    compiled: bool
    data: Data | None = None
    on_end: OnEnd | None = None

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    def __call__(self, turn: Turn) -> object:
        return self.function(turn)


def compiled_agent(
    game: str,
    parameters: type[Parameters] = Parameters,
    memory: DTypeLike | None = None,
    *,
    data: Data | None = None,
    on_end: OnEnd | None = None,
) -> Callable[[Callable[[Turn], object]], Declaration]:
    """Mark a function that Numba can compile as an agent. It takes one argument, a `Turn`.

    Args:
        game: The name of the game that it plays.
        parameters: A subclass of `Parameters`. The function finds the values in `turn.params`.
        memory: The fields of `turn.memory`, a record that is zeroed for each match.
        data: A plain function from the parameters to an array or bytes, such as a net. It becomes `turn.data`.
        on_end: A plain function that is called with a last `Turn` and the `Result` when each match ends.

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
    return _declaring(game, parameters, memory, True, data, on_end)


def python_agent(
    game: str,
    parameters: type[Parameters] = Parameters,
    memory: DTypeLike | None = None,
    *,
    data: Data | None = None,
    on_end: OnEnd | None = None,
) -> Callable[[Callable[[Turn], object]], Declaration]:
    """Mark any Python function as an agent. It takes one argument, a `Turn`.

    Args:
        game: The name of the game that it plays.
        parameters: A subclass of `Parameters`. The function finds the values in `turn.params`.
        memory: The fields of `turn.memory`. Without them it is a dictionary that is emptied for each match.
        data: A plain function from the parameters to an array or bytes, such as a net. It becomes `turn.data`.
        on_end: A plain function that is called with a last `Turn` and the `Result` when each match ends.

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
    return _declaring(game, parameters, memory, False, data, on_end)


def _declaring(
    game: str, parameters: type[Parameters], memory: Any, compiled: bool, data: Data | None, on_end: OnEnd | None
) -> Callable[[Any], Declaration]:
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
    if not all(hook is None or callable(hook) for hook in (data, on_end)):
        raise TypeError("`data` and `on_end` must be functions")
    return lambda function: Declaration(
        getattr(function, "py_func", function), game, parameters, fields, compiled, data, on_end
    )
