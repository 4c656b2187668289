"""A user's agent as the match loop takes it: behind a kernel that hands it copies of all that it sees."""

import hashlib
import random
import sys
import uuid
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from ...sim.agent import Parameters
from ...sim.kernel import Record, glue, kernel
from ...sim.match import BoundAgent, Bytes, Decide, Params, Rules
from ...sim.numba_private import WITH_RUNTIME
from .declaration import FIELD_TYPES, Declaration, Turn
from .views import view, widen

_NOTHING = np.dtype([("unused", "i8")], align=True)
# Unlike a kernel, a user's function may allocate and raise.
_USERS_OPTIONS = {"boundscheck": True, "error_model": "python", "forceinline": True, **WITH_RUNTIME}
_HANDLE = np.dtype([("handle", "i8")], align=True)

# call(side, key, is_first) makes one decision in Python. A kernel names one by its place in this list.
type PythonCall = Callable[[int, int, bool], None]
_python_calls: list[PythonCall] = []


def compiled_kernel(declaration: Declaration, rules: Rules, digest: str | None) -> Decide:
    """`digest` stands for all the code and values behind the agent. Without one, its kernel is not cached on disk."""
    holder = _holder(f"tiltyard_agent_{digest or uuid.uuid4().hex}", _private_record(rules, declaration.memory))
    holder.PARAMS = _typed_record(declaration.parameters)
    user = numba.njit(**_USERS_OPTIONS)(declaration.function)
    holder.call = numba.njit(forceinline=True)(lambda turn, first: user(turn))
    return kernel(_decide(holder)) if digest else glue(_decide(holder))


def bind_compiled(declaration: Declaration, rules: Rules, decide: Decide, parameters: Parameters) -> BoundAgent:
    values = tuple(parameters.model_dump().values()) or (0,)
    data = np.array([values], _typed_record(declaration.parameters))
    memory = np.zeros(_private_record(rules, declaration.memory).itemsize, np.uint8)
    return BoundAgent(decide, np.zeros(0), np.frombuffer(data.tobytes(), np.uint8), memory)


def bind_python(
    rules: Rules, memory: np.dtype[np.void] | None, make_call: Callable[[Record], PythonCall]
) -> BoundAgent:
    """`make_call` gets the record whose fields `state`, `world`, `orders` and `memory` the call is to use."""
    private = np.zeros(1, _private_record(rules, memory))
    _python_calls.append(make_call(private[0]))
    data = np.array([len(_python_calls) - 1], _HANDLE)
    decide = _python_kernel(rules, private.dtype)
    return BoundAgent(decide, np.zeros(0), np.frombuffer(data.tobytes(), np.uint8), private.view(np.uint8))


@cache
def _python_kernel(rules: Rules, private: np.dtype[np.void]) -> Decide:
    digest = hashlib.sha256(f"{rules.__name__} {private}".encode()).hexdigest()[:16]
    holder = _holder(f"tiltyard_python_agent_{digest}", private)
    holder.PARAMS, holder.call = _HANDLE, _python_adapter()
    return kernel(_decide(holder))


def _private_record(rules: Rules, memory: np.dtype[np.void] | None) -> np.dtype[np.void]:
    parts = {"state": rules.STATE, "world": rules.WORLD, "memory": memory or _NOTHING, "orders": rules.ORDERS}
    fields: list[Any] = [("calls", "i8"), *((key, kind, (1,)) for key, kind in parts.items())]
    return np.dtype(fields, align=True)


def _holder(name: str, private: np.dtype[np.void]) -> Any:
    """Numba's cache knows a closure by its pickle, which only for a module is the same in every process."""
    holder: Any = ModuleType(name)
    holder.PRIVATE, sys.modules[name] = private, holder
    return holder


def _typed_record(parameters: type[Parameters]) -> np.dtype[np.void]:
    fields = [(name, FIELD_TYPES[parameters.kind(name)]) for name in parameters.model_fields]
    return np.dtype(fields, align=True) if fields else _NOTHING


@intrinsic  # type: ignore[untyped-decorator]
def _overwrite(typing: Any, target: Any, source: Any) -> Any:
    """Copy one record over another, for which Numba has no syntax."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, *arguments, context.get_constant(numba.types.intp, target.size), 1)

    return numba.types.none(target, source), generate


def _decide(holder: Any) -> Decide:
    def decide(
        state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
    ) -> None:
        private: Record = memory.view(holder.PRIVATE)[0]
        if private.calls == 0:
            _overwrite(private.world[0], world)
        private.calls += 1
        _overwrite(private.state[0], state)
        _overwrite(private.orders[0], orders)
        settings = data.view(holder.PARAMS)[0]
        turn = Turn(private.state[0], private.world[0], private.orders[0], side, key, settings, private.memory[0])
        holder.call(turn, private.calls == 1)
        _overwrite(orders, private.orders[0])

    decide.__qualname__ = holder.__name__
    return decide


@cache
def _python_adapter() -> Any:
    def call(turn: Turn, first: bool) -> None:
        handle, side, key = turn.params.handle, turn.side, turn.key
        with numba.objmode():
            _call_python(handle, side, key, first)

    return numba.njit(**WITH_RUNTIME)(call)


def _call_python(handle: int, side: int, key: int, first: bool) -> None:
    _python_calls[handle](side, key, first)


def python_call(declaration: Declaration, parameters: Parameters, private: Record) -> PythonCall:
    """Hands a plain-Python agent its turn."""
    state, world, orders = (view(private[part]) for part in ("state", "world", "orders"))
    refresh_state, refresh_world = widen(state), widen(world)
    memory = {} if declaration.memory is None else private["memory"].view(np.recarray)[0]

    def call(side: int, key: int, first: bool) -> None:
        refresh_state()
        if first:
            refresh_world()
            random.seed(key)
            np.random.seed(key)
            if torch := sys.modules.get("torch"):
                torch.default_generator.manual_seed(key)
            if isinstance(memory, dict):
                memory.clear()
        declaration.function(Turn(state, world, orders, side, key, parameters, memory))

    return call
