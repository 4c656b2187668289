"""A user's agent as the match loop takes it: behind a kernel that hands it copies of all that it sees."""

import hashlib
import random
import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numba
import numpy as np

from ...sim.agent import Parameters
from ...sim.kernel import Record, bundle, glue, kernel
from ...sim.match import ENDINGS, BoundAgent, Bytes, Decide, Params, Rules
from ...sim.numba_private import WITH_RUNTIME, calling_python
from ...sim.records import overwrite
from .declaration import FIELD_TYPES, Declaration, Result, Turn
from .views import look_up_in_python, view, widen

_NOTHING = np.dtype([("unused", "i8")], align=True)
# Unlike a kernel, a user's function may allocate and raise.
_USERS_OPTIONS = {"boundscheck": True, "error_model": "python", "forceinline": True, **WITH_RUNTIME}
_HANDLE = np.dtype([("handle", "i8")], align=True)

# call(side, key, is_first) makes one decision in Python. A kernel names one by its place in this list.
type PythonCall = Callable[[int, int, bool], None]
_python_calls: list[PythonCall] = []


def compiled_kernel(declaration: Declaration, rules: Rules, digest: str | None) -> Decide:
    """`digest` stands for all the code and values behind the agent. Without one, its kernel is not cached on disk."""
    private, settings = _private_record(rules, declaration.memory), _typed_record(declaration.parameters)
    holder = bundle(f"tiltyard_agent_{digest or uuid.uuid4().hex}", PRIVATE=private, PARAMS=settings)
    user = numba.njit(**_USERS_OPTIONS)(declaration.function)
    holder.call = numba.njit(forceinline=True)(lambda turn, first: user(turn))
    return kernel(_decide(holder)) if digest else glue(_decide(holder))


def bind_compiled(declaration: Declaration, rules: Rules, decide: Decide, parameters: Parameters) -> BoundAgent:
    values = tuple(parameters.model_dump().values()) or (0,)
    settings, own = np.array([values], _typed_record(declaration.parameters)), _data(declaration, parameters)
    data = np.frombuffer(settings.tobytes().ljust(_data_start(settings.dtype), b"\0") + own.tobytes(), np.uint8)
    private = np.zeros(1, _private_record(rules, declaration.memory))
    finish = PythonCaller(declaration, parameters, private[0], own).finish if declaration.on_end else None
    return BoundAgent(decide, np.zeros(0), data, private.view(np.uint8), finish)


def bind_plain(declaration: Declaration, rules: Rules, parameters: Parameters) -> BoundAgent:
    """A user's plain-Python agent."""
    look_up_in_python()
    private = np.zeros(1, _private_record(rules, declaration.memory))
    caller = PythonCaller(declaration, parameters, private[0], _data(declaration, parameters))
    return replace(_bind_call(rules, private, caller), finish=caller.finish if declaration.on_end else None)


def bind_python(rules: Rules, make_call: Callable[[Record], PythonCall]) -> BoundAgent:
    """`make_call` gets the record whose fields `state`, `world` and `orders` the call is to use."""
    private = np.zeros(1, _private_record(rules, None))
    return _bind_call(rules, private, make_call(private[0]))


def _bind_call(rules: Rules, private: Record, call: PythonCall) -> BoundAgent:
    _python_calls.append(call)
    data = np.array([len(_python_calls) - 1], _HANDLE)
    decide = _python_kernel(rules, private.dtype)
    return BoundAgent(decide, np.zeros(0), np.frombuffer(data.tobytes(), np.uint8), private.view(np.uint8))


def _data(declaration: Declaration, parameters: Parameters) -> Bytes:
    return np.frombuffer(bytes(memoryview(declaration.data(parameters))) if declaration.data else b"", np.uint8)


def _data_start(settings: np.dtype[np.void]) -> int:
    """A kernel's `data` holds the parameters and then, aligned, the agent's own data."""
    return -(-settings.itemsize // 16) * 16


@cache
def _python_kernel(rules: Rules, private: np.dtype[np.void]) -> Decide:
    digest = hashlib.sha256(f"{rules.__name__} {private}".encode()).hexdigest()[:16]
    holder = bundle(f"tiltyard_python_agent_{digest}", PRIVATE=private, PARAMS=_HANDLE, call=_python_adapter())
    return kernel(_decide(holder))


def _private_record(rules: Rules, memory: np.dtype[np.void] | None) -> np.dtype[np.void]:
    parts = {"state": rules.STATE, "world": rules.WORLD, "memory": memory or _NOTHING, "orders": rules.ORDERS}
    fields: list[Any] = [("calls", "i8"), *((key, kind, (1,)) for key, kind in parts.items())]
    return np.dtype(fields, align=True)


def _typed_record(parameters: type[Parameters]) -> np.dtype[np.void]:
    fields = [(name, FIELD_TYPES[parameters.kind(name)]) for name in parameters.model_fields]
    return np.dtype(fields, align=True) if fields else _NOTHING


def _decide(holder: Any) -> Decide:
    settings_end, data_start = holder.PARAMS.itemsize, _data_start(holder.PARAMS)

    def decide(
        state: Record, world: Record, orders: Record, side: int, key: int, params: Params, data: Bytes, memory: Bytes
    ) -> None:
        private: Record = memory.view(holder.PRIVATE)[0]
        if private.calls == 0:
            overwrite(private.world[0], world)
        private.calls += 1
        overwrite(private.state[0], state)
        overwrite(private.orders[0], orders)
        settings, own = data[:settings_end].view(holder.PARAMS)[0], data[data_start:]
        turn = Turn(private.state[0], private.world[0], private.orders[0], side, key, settings, private.memory[0], own)
        holder.call(turn, private.calls == 1)
        overwrite(orders, private.orders[0])

    decide.__qualname__ = holder.__name__
    return decide


@cache
def _python_adapter() -> Any:
    call_python = calling_python(_call_python)
    return numba.njit(**WITH_RUNTIME)(lambda turn, first: call_python((turn.params.handle, turn.side, turn.key, first)))


def _call_python(handle: int, side: int, key: int, first: bool) -> None:
    _python_calls[handle](side, key, first)


class PythonCaller:
    """Hands a user's plain-Python functions their turns, as views of the agent's private record."""

    def __init__(self, declaration: Declaration, parameters: Parameters, private: Record, data: Bytes) -> None:
        self._declaration, self._parameters, self._private, self._data = declaration, parameters, private, data
        self._views = [view(private[part]) for part in ("state", "world", "orders")]
        self._refresh_state, self._refresh_world = map(widen, self._views[:2])
        self._memory = {} if declaration.memory is None else private["memory"].view(np.recarray)[0]

    def __call__(self, side: int, key: int, first: bool) -> None:
        self._refresh_state()
        if first:
            self._begin(key)
        self._declaration.function(self._turn(side, key))

    def finish(self, state: Record, world: Record, side: int, key: int, result: Record) -> None:
        self._private["state"][0], self._private["world"][0] = state, world
        self._refresh_state()
        if self._declaration.compiled or not self._private["calls"]:
            self._begin(key)
        score, margin, ticks, ended = result.tolist()[:4]
        own = Result(1 - score if side else score, 0 - margin if side else margin, ticks, ENDINGS[ended])
        assert self._declaration.on_end
        self._declaration.on_end(self._turn(side, key), own)

    def _turn(self, side: int, key: int) -> Turn:
        state, world, orders = self._views
        return Turn(state, world, orders, side, key, self._parameters, self._memory, self._data)

    def _begin(self, key: int) -> None:
        self._refresh_world()
        random.seed(key)
        np.random.seed(key)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(key)
        if isinstance(self._memory, dict):
            self._memory.clear()
