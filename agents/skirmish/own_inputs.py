"""A user's function that tells a net more about each unit. The compiled searches call it by its address."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import literal_unroll, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import intrinsic

from ...sim.bits import members
from ...sim.errors import InputError, unknown
from ...sim.grid.state import STATE, WORLD
from ...sim.kernel import Record, kernel
from ..loading import import_pinned
from .relations import INPUT_COUNT, MAX_INPUTS

_ARGUMENTS = numba.from_dtype(STATE), numba.from_dtype(WORLD), types.int64, types.int64
_MOST = MAX_INPUTS - INPUT_COUNT
_FAILED = "inputs: your function has raised an error, or returned a number that is not finite."


@dataclass(frozen=True)
class OwnInputs:
    name: str
    count: int
    function: Callable[..., Any]
    callback: Any  # its machine code lasts as long as this does

    @property
    def address(self) -> int:
        return int(self.callback.address)

    def try_on(self, states: Record, world: Record) -> None:
        """Call it from Python, where an error still shows its cause."""
        for state, side in product(states, range(2)):
            for unit in members(state.alive[side]) if state.alive.all() else ():
                place = f"for unit {unit} of side {side} at cycle {state.tick}"
                try:
                    values = self.function(state, world, side, unit)
                except Exception as error:  # a user's function can raise anything
                    raise InputError(f"{self.name} raises {error!r} {place}.") from None
                if not all(map(math.isfinite, values)):
                    raise InputError(f"{self.name} returns {values}, which is not finite, {place}.")


@cache
def load_inputs(name: str) -> OwnInputs | None:
    """`name` is a pinned file's with `:function`, or empty."""
    if not name:
        return None
    path, _, function = name.rpartition(":")
    try:
        module = import_pinned(path)
    except Exception as error:  # a user's file can raise anything
        raise InputError(f"{Path(path).name} cannot be imported: {error!r}") from None
    found = {key: value for key, value in vars(module).items() if callable(value)}
    if function not in found:
        own = [key for key, value in found.items() if getattr(value, "__module__", None) == module.__name__]
        raise InputError(f"{Path(path).name}: {unknown('function', function, own)}")
    try:
        return _compile(getattr(found[function], "py_func", found[function]))
    except KeyError as error:  # all that Numba says of a record's missing field
        raise InputError(f"{function} cannot be compiled: the state, world or type has no field {error}.") from None
    except (NumbaError, UnsupportedBytecodeError, TypeError) as error:
        cause = "\n".join([line for line in str(error).splitlines() if line and not line.startswith("Failed in")][:4])
        raise InputError(f"{function}(state, world, side, unit) cannot be compiled: {cause}") from None


def _compile(function: Callable[..., Any]) -> OwnInputs:
    users = numba.njit([_ARGUMENTS], boundscheck=True, error_model="python")(function)
    returned = users.nopython_signatures[0].return_type
    numbers = types.Integer | types.Float | types.Boolean
    is_tuple = isinstance(returned, types.BaseTuple) and all(isinstance(one, numbers) for one in returned)
    if not (is_tuple and 0 < len(returned) <= _MOST):
        raise InputError(f"{function.__name__} must return a tuple of 1 to {_MOST} numbers, as in `return a, b`.")

    # Numba prints an exception that a callback raises, and returns zero.
    @numba.cfunc(types.int64(*_ARGUMENTS, types.CPointer(types.float32)))  # type: ignore[untyped-decorator]
    def callback(state: Record, world: Record, side: int, unit: int, row: Any) -> int:
        values, index, is_finite = users(state, world, side, unit), INPUT_COUNT, True
        for value in literal_unroll(values):
            row[index] = value
            is_finite &= math.isfinite(row[index])
            index += 1
        return int(is_finite)

    return OwnInputs(function.__name__, len(returned), users, callback)


@kernel
def add_own_inputs(address: int, state: Record, world: Record, relations: Record) -> None:
    for side in range(2):
        for unit in members(state.alive[side]):
            if not _call(address, state, world, side, unit, relations.inputs[side, unit]):
                raise InputError(_FAILED)


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, state: Any, world: Any, side: Any, unit: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [*arguments[1:-1], context.make_array(row)(context, builder, arguments[-1]).data]
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in given])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), given)

    return types.int64(types.int64, state, world, types.int64, types.int64, row), generate
